#pragma once

#include <memory>

#include "learn/backend/backend.hpp"

namespace echofield::learn {

/// oneDNN 2 or 3 on the CPU, with as many threads as Kokkos has.
std::unique_ptr<Backend> onednn_backend();

}  // namespace echofield::learn
