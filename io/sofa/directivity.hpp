#pragma once

#include <filesystem>

#include "sim/source/directivity.hpp"

namespace echofield::io {

/// Reads a SOFA file of the convention FreeFieldDirectivityTF. Its receivers stand round a source
/// that faces +x; the energies of several measurements, such as an instrument's notes, are summed.
/// Throws InputError.
sim::MeasuredDirectivity read_directivity(const std::filesystem::path& path);

}  // namespace echofield::io
