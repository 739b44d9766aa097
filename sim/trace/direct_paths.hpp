#pragma once

#include "sim/trace/image_sources.hpp"

namespace echofield::sim {

/// Starts each receiver's list of paths with the sound that no surface has reflected: straight,
/// through walls, and round edges.
void find_direct_paths(const Batch& batch);

}  // namespace echofield::sim
