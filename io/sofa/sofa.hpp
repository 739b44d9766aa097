#pragma once

#include <filesystem>

#include "sim/head/hrtf.hpp"

namespace echofield::io {

/// Gardner and Martin's KEMAR (MIT, 1994), where libmysofa installs it.
std::filesystem::path kemar_path();

/// Reads a head from a SOFA file of impulse responses, transfer functions or second-order sections
/// in a free field. Throws InputError.
sim::MeasuredHrtf read_sofa(const std::filesystem::path& path);
/// The same for any device with up to sim::kMaxCapsules microphones, which keep their order.
sim::MeasuredHrtf read_sofa_array(const std::filesystem::path& path);

}  // namespace echofield::io
