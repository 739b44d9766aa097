#pragma once

#include <span>

#include "io/hdf5/hdf5.hpp"
#include "learn/layers/parameters.hpp"

/// The group /weights of a model file: an array for each parameter, with a checksum.
namespace echofield::io {

void write_weights(hdf5::File& file, std::span<const learn::NamedArray> arrays);

/// Throws InputError if it is missing, damaged, of another shape or not finite.
learn::NamedArray read_weights(const hdf5::File& file, const learn::Parameter& parameter);

}  // namespace echofield::io
