#include "learn/backend/backend.hpp"

#include "learn/backend/onednn.hpp"

namespace echofield::learn {

std::vector<std::unique_ptr<Backend>> available_backends() {
  std::vector<std::unique_ptr<Backend>> backends;
  backends.push_back(onednn_backend());
  return backends;
}

std::unique_ptr<Backend> default_backend() { return std::move(available_backends().front()); }

}  // namespace echofield::learn
