#include "io/dataset/version.hpp"

#include "sim/core/device.hpp"
#include "sim/core/pack.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::io {

std::string_view program_version() { return ECHOFIELD_VERSION; }

std::string_view program_device() {
  if (device::kKind == device::Kind::cpu) return "cpu";
  return device::kKind == device::Kind::cuda ? "cuda" : "emulated";
}

std::string program_solver() {
#ifdef __FP_FAST_FMAF
  const char* sums = "fused";
#else
  const char* sums = "unfused";
#endif
  return std::to_string(sim::kSolverVersion) + ", " + std::to_string(kLanes) + " lanes, " + sums;
}

}  // namespace echofield::io
