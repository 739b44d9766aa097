#include "learn/backend/backend.hpp"

#ifdef ECHOFIELD_CUDA
#include "learn/backend/cudnn.hpp"
#else
#include "learn/backend/onednn.hpp"
#endif

namespace echofield::learn {

std::unique_ptr<Backend> default_backend([[maybe_unused]] Precision precision) {
#ifdef ECHOFIELD_CUDA
  return cuda::cudnn_backend(precision);
#else
  return onednn_backend();
#endif
}

}  // namespace echofield::learn
