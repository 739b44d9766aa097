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

std::string how_to_get_solver(std::string_view maker) {
  const auto has = [&](const char* lanes) {
    return maker.ends_with(std::to_string(sim::kSolverVersion) + lanes);
  };
  if (kLanes == 16 && has(", 8 lanes, fused"))
    return "run the command again, or with ECHOFIELD_VECTORS=avx2";
  if (kLanes == 8 && has(", 16 lanes, fused"))
    return "go on where every processor has AVX-512 and ECHOFIELD_VECTORS is not set";
  return "go on with the build that began it";
}

}  // namespace echofield::io
