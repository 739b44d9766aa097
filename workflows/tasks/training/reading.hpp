#pragma once

#include "io/hdf5/hdf5.hpp"

namespace echofield::workflows {

/// Returns what `read` does, which may use a dataset that other threads use too.
template <class Read>
auto reading(const Read& read) {
  const auto lock = io::hdf5::lock();
  return read();
}

}  // namespace echofield::workflows
