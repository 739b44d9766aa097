#pragma once

#include <cstddef>
#include <cstdint>

/// Tells a Kokkos Tools library, if one is loaded, what Kokkos itself does not see of a GPU or of
/// an emulated one. tests/gpu/counter.cpp counts these.
namespace echofield::device::events {

/// The host waits for the kernels launched so far.
void round_trip(const char* cause);
/// The host waits for a Transfer, while later kernels go on.
void transfer_wait();
void allocated(const char* label, const void* address, std::size_t bytes);
void released(const char* label, const void* address, std::size_t bytes);

/// Lasts for one launch that Kokkos does not make.
class Launch {
 public:
  explicit Launch(const char* label);
  ~Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

 private:
  std::uint64_t id_ = 0;
};

}  // namespace echofield::device::events
