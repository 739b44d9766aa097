#include "learn/backend/descriptor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace echofield::learn::cuda {

void check(cudnnStatus_t status, const char* action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 512> detail{};
  cudnnGetLastErrorString(detail.data(), detail.size());
  std::ranges::replace(detail, '\n', ' ');
  throw std::runtime_error(
      fmt::format("cuDNN could not {}: {} {}", action, cudnnGetErrorString(status), detail.data()));
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t handle = nullptr;
  check(cudnnBackendCreateDescriptor(type, &handle), "make a descriptor");
  handle_.reset(handle);
}

void Descriptor::set(Name name, Type type, std::int64_t count, const void* values) {
  check(cudnnBackendSetAttribute(get(), name, type, count, values), "set an attribute");
}

std::int64_t Descriptor::count(Name name, Type type) const {
  std::int64_t found = 0;
  check(cudnnBackendGetAttribute(get(), name, type, 0, &found, nullptr), "count an attribute");
  return found;
}

std::int64_t Descriptor::read(Name name, Type type, std::int64_t most, void* values) const {
  if (most == 0) return 0;
  std::int64_t found = 0;
  check(cudnnBackendGetAttribute(get(), name, type, most, &found, values), "read an attribute");
  return std::min(found, most);
}

std::vector<Descriptor> Descriptor::parts(Name name, cudnnBackendDescriptorType_t kind,
                                          std::int64_t most) const {
  // cuDNN fills descriptors that the caller has made.
  std::vector<Descriptor> found;
  std::vector<cudnnBackendDescriptor_t> handles(most);
  found.reserve(most);
  for (cudnnBackendDescriptor_t& handle : handles) handle = found.emplace_back(kind).get();
  const std::int64_t filled =
      read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, static_cast<void*>(handles.data()));
  found.erase(found.begin() + filled, found.end());
  return found;
}

}  // namespace echofield::learn::cuda
