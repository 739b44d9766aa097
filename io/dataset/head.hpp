#pragma once

#include "io/hdf5/hdf5.hpp"
#include "sim/head/hrtf.hpp"

/// The group /hrtf of a dataset's index: a head or a measured array, with which its echograms
/// render anywhere.
namespace echofield::io {

void write_hrtf(hdf5::File& index, const sim::Hrtf& hrtf);
/// Throws InputError if it is damaged.
sim::Hrtf read_hrtf(const hdf5::File& index, int channels);

}  // namespace echofield::io
