#pragma once

#include <string>
#include <vector>

#include "sim/scene/orientation.hpp"

namespace echofield::sim {

/// Capsules that look outwards from one distance.
struct NamedArray {
  std::string name;
  double radius_m;
  double omni_share;
  bool is_rigid;
  std::vector<Orientation> capsules;
};

const std::vector<NamedArray>& named_arrays();

}  // namespace echofield::sim
