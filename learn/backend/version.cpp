#include "learn/backend/version.hpp"

#include <fmt/format.h>

#ifdef ECHOFIELD_CUDA
#include <cudnn.h>
#else
#include <oneapi/dnnl/dnnl.h>
#endif

namespace echofield::learn {

std::string backend_version() {
#ifdef ECHOFIELD_CUDA
  return fmt::format("cuDNN {}", cudnnGetVersion());
#else
  return fmt::format("oneDNN {}.{}", dnnl_version()->major, dnnl_version()->minor);
#endif
}

}  // namespace echofield::learn
