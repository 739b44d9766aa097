#include "io/dataset/version.hpp"

#include "sim/core/device.hpp"

namespace echofield::io {

std::string_view program_version() { return ECHOFIELD_VERSION; }

std::string_view program_device() {
  if (device::kKind == device::Kind::cpu) return "cpu";
  return device::kKind == device::Kind::cuda ? "cuda" : "emulated";
}

}  // namespace echofield::io
