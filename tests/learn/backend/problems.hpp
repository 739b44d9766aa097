#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "learn/backend/backend.hpp"
#include "sim/core/random.hpp"

namespace echofield::learn::test {

/// Each kind of convolution, and then random ones.
inline std::vector<ConvolutionProblem> conformance_problems(Precision precision) {
  std::vector<ConvolutionProblem> problems{
      {{2, 9, 13, 32}, 32, 3, 1, 1, 1},   // plain
      {{2, 7, 6, 54}, 24, 1, 1, 0, 1},    // pointwise
      {{2, 9, 12, 32}, 48, 3, 2, 1, 1},   // strided, odd and even sides
      {{1, 8, 8, 32}, 64, 4, 2, 1, 4},    // grouped
      {{2, 8, 10, 20}, 20, 4, 2, 1, 20},  // depthwise
      {{2, 6, 5, 16}, 16, 3, 1, 1, 16},
      {{2, 6, 5, 4}, 8, 3, 1, 1, 4},   // depthwise, with two outputs for each input
      {{2, 8, 6, 5}, 32, 3, 1, 1, 1},  // channels that fill no vector
      {{2, 8, 6, 7}, 3, 2, 2, 0, 1},
      {{2, 5, 4, 1}, 1, 3, 1, 1, 1},
      {{2, 6, 7, 8}, 8, 1, 2, 0, 1},    // a stride that skips pixels
      {{1, 1, 1, 54}, 32, 1, 1, 0, 1},  // one pixel
      {{3, 1, 1, 64}, 64, 3, 1, 1, 1},  // smaller than its kernel
      {{3, 1, 2, 48}, 64, 3, 2, 1, 1}};
  for (int trial = 0; trial < 40; ++trial) {
    Random random = Random(2).stream(trial);
    const auto draw = [&](int low, int high) {
      return low + static_cast<int>(random.below(high - low + 1));
    };
    const int groups = draw(1, 3);
    const int kernel = draw(1, 4);
    const Shape input{draw(1, 3), draw(kernel, 9), draw(kernel, 9), groups * draw(1, 18)};
    problems.push_back(
        {input, groups * draw(1, 18), kernel, draw(1, 2), draw(0, kernel / 2), groups});
  }
  for (ConvolutionProblem& problem : problems) problem.precision = precision;
  return problems;
}

inline std::string describe(const ConvolutionProblem& p) {
  return fmt::format("{}: {} x {} x {} x {} to {}, kernel {}, stride {}, padding {}, groups {}",
                     name_of(p.precision), p.input.samples, p.input.rows, p.input.columns,
                     p.input.channels, p.output_channels, p.kernel, p.stride, p.padding, p.groups);
}

}  // namespace echofield::learn::test
