#pragma once

#include <filesystem>

#include "sim/source/directivity.hpp"

namespace echofield::io {

/// Reads a SOFA file of the convention FreeFieldDirectivityTF, into the axes that SourceView and
/// SourceUp give the source. Measurements in the same direction, such as an instrument's notes, are
/// averaged in energy. Throws InputError.
sim::MeasuredDirectivity read_directivity(const std::filesystem::path& path);

}  // namespace echofield::io
