#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "learn/tensor/tensor.hpp"
#include "sim/core/recording.hpp"

namespace echofield::learn {

/// False if ECHOFIELD_CUDA_GRAPH is 0. Throws InputError unless it is that, 1, empty or not set.
bool graphs_are_wanted();

/// Runs work that launches the same kernels whenever it has the same shapes, from a recording once
/// that is safe. A recording follows a plain run in which, and since which, no memory was freed: so
/// the work has its plans and all its memory, and that memory is still there.
class Replayer {
 public:
  /// Returns whether it ran from a recording.
  bool run(const std::vector<Shape>& shapes, const std::function<void()>& work);

 private:
  struct Known {
    std::optional<std::uint64_t> releases;  ///< before the last plain run
    std::unique_ptr<device::Recording> recording;
  };
  std::map<std::vector<Shape>, Known> known_;
};

}  // namespace echofield::learn
