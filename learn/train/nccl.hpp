#pragma once

#include <memory>

#include "learn/train/allreduce.hpp"

namespace echofield::learn::cuda {

/// Sums through NCCL, on a stream of its own. All ranks make it, and let go of it, together. It is
/// defined where ECHOFIELD_NCCL is.
std::unique_ptr<Allreduce> nccl_allreduce(const Team& team);

}  // namespace echofield::learn::cuda
