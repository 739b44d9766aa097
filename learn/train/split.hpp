#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/geometry/mesh.hpp"

namespace echofield::learn {

template <class Value>
std::vector<Value> sorted_distinct(std::vector<Value> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// Names a point to the millimetre. Model files hold these numbers.
std::uint64_t point_fingerprint(Vec3d point);

/// Names a mesh's triangles to the millimetre, whatever their order, winding and materials. Model
/// files hold these numbers, so the function must never change.
std::uint64_t geometry_fingerprint(const sim::Mesh& mesh);

/// The distinct geometries to train on, ascending. The lowest fingerprints are held out: their
/// share rounded to the nearest, but at least one if the share is not zero.
std::vector<std::uint64_t> training_geometries(std::vector<std::uint64_t> fingerprints,
                                               double held_out_share);

}  // namespace echofield::learn
