#pragma once

#include <span>
#include <vector>

#include "sim/core/parameters.hpp"
#include "sim/echogram/arrivals.hpp"
#include "sim/echogram/layout.hpp"

namespace echofield::sim {

/// A stored echogram's energies, on the host, to be weighted and measured again.
struct DecodedEchogram {
  std::vector<Path> paths;
  std::vector<Bands> tail;
  float origin_ms = 0;

  explicit DecodedEchogram(EchogramView echogram);
  Parameters measure(Definitions definitions = Definitions::current) const;
};

}  // namespace echofield::sim
