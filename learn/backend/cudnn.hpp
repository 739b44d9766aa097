#pragma once

#include <memory>

#include "learn/backend/backend.hpp"

namespace echofield::learn::cuda {

/// cuDNN's graph API and cuBLASLt, on this rank's GPU and the kernels' stream.
std::unique_ptr<Backend> cudnn_backend(Precision precision);

}  // namespace echofield::learn::cuda
