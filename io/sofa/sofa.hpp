#pragma once

#include <filesystem>

#include "sim/head/hrtf.hpp"

namespace echofield::io {

/// Gardner and Martin's KEMAR (MIT, 1994), where libmysofa installs it.
std::filesystem::path kemar_path();

/// Reads a SOFA file of the convention SimpleFreeFieldHRIR. Its first receiver is the left ear,
/// whatever ReceiverPosition says: many files have those signs the wrong way round. Throws
/// InputError.
sim::MeasuredHrtf read_sofa(const std::filesystem::path& path);

}  // namespace echofield::io
