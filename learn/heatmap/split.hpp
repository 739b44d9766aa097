#pragma once

#include <cstdint>
#include <vector>

#include "sim/scene/scene.hpp"

namespace echofield::learn {

/// Names a mesh's triangles to the millimetre, whatever their order, winding and materials. Model
/// files hold these numbers, so the function must never change.
std::uint64_t geometry_fingerprint(const sim::Mesh& mesh);

/// The distinct geometries to train on, ascending. The lowest fingerprints are held out: their
/// share rounded to the nearest, but at least one if the share is not zero.
std::vector<std::uint64_t> training_geometries(std::vector<std::uint64_t> fingerprints,
                                               double held_out_share);

}  // namespace echofield::learn
