#pragma once

#include <cudnn.h>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "learn/cuda/runtime.hpp"

namespace echofield::learn::cuda {

/// Throws unless `status` is success. `action` completes "cuDNN could not ...".
void check(cudnnStatus_t status, const char* action);

/// One object of cuDNN's graph API: its attributes are set, it is finalised, and then it is read.
class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type);
  cudnnBackendDescriptor_t get() const { return handle_.get(); }

  void set(Name name, Type type, std::int64_t count, const void* values);
  template <class T>
  void set(Name name, Type type, const T& value) {
    set(name, type, 1, static_cast<const void*>(&value));
  }
  void set(Name name, std::initializer_list<std::int64_t> values) {
    set(name, CUDNN_TYPE_INT64, std::ssize(values), values.begin());
  }
  void set(Name name, const Descriptor& other) {
    set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.get());
  }

  cudnnStatus_t try_finalize() { return cudnnBackendFinalize(get()); }
  void finalize(const char* action) { check(try_finalize(), action); }

  /// How many values an attribute has.
  std::int64_t count(Name name, Type type) const;
  template <class T>
  std::vector<T> values(Name name, Type type, std::int64_t most) const {
    std::vector<T> found(most);
    found.resize(read(name, type, most, static_cast<void*>(found.data())));
    return found;
  }
  /// The descriptors, of kind `kind`, that an attribute holds.
  std::vector<Descriptor> parts(Name name, cudnnBackendDescriptorType_t kind,
                                std::int64_t most) const;

 private:
  std::int64_t read(Name name, Type type, std::int64_t most, void* values) const;

  Owned<cudnnBackendDescriptor_t, cudnnBackendDestroyDescriptor> handle_;
};

}  // namespace echofield::learn::cuda
