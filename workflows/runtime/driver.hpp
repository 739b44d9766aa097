#pragma once

#include <string>
#include <vector>

#include "workflows/runtime/gpus.hpp"

namespace echofield::workflows {

/// The GPUs on which the CUDA worker can run, or why there is none.
struct GpuSurvey {
  std::vector<Gpu> gpus{};
  std::string cause{};
  std::string remedy{};
  /// There seems to be a GPU, so that the cause is a fault in how the machine or the build is set
  /// up.
  bool is_passed_over = false;
  std::string kind = "cuda";  ///< or "emulated", from a worker that only stands in for one
};

inline GpuSurvey passed_over(std::string cause, std::string remedy) {
  return {{}, std::move(cause), std::move(remedy), true};
}

/// Whether NVIDIA's driver library loads. It is not started, so the process may still fork.
bool has_driver();

/// Asks the driver which visible GPUs can run this build's kernels. That makes no context, but
/// starts CUDA in this process.
GpuSurvey ask_driver();

}  // namespace echofield::workflows
