#pragma once

#include <span>
#include <vector>

namespace echofield::io {

/// With no delay, and the same amplitude.
std::vector<float> resample(std::span<const float> samples, int from_rate, int to_rate);

}  // namespace echofield::io
