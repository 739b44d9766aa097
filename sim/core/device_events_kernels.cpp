#include <string>

#include "sim/core/device_events.hpp"
#include "sim/core/kokkos.hpp"

namespace echofield::device::events {
namespace {

namespace tools = Kokkos::Tools;

auto space_handle() {
  return tools::make_space_handle(Kokkos::DefaultExecutionSpace::memory_space::name());
}

}  // namespace

void round_trip(const char* cause) {
  if (tools::profileLibraryLoaded()) tools::markEvent(std::string("round_trip ") + cause);
}

void transfer_wait() {
  if (tools::profileLibraryLoaded()) tools::markEvent("transfer_wait Transfer::wait");
}

void allocated(const char* label, const void* address, std::size_t bytes) {
  if (tools::profileLibraryLoaded()) tools::allocateData(space_handle(), label, address, bytes);
}

void released(const char* label, const void* address, std::size_t bytes) {
  if (tools::profileLibraryLoaded()) tools::deallocateData(space_handle(), label, address, bytes);
}

Launch::Launch(const char* label) {
  if (tools::profileLibraryLoaded()) tools::beginParallelFor(label, 0, &id_);
}

Launch::~Launch() {
  if (tools::profileLibraryLoaded()) tools::endParallelFor(id_);
}

}  // namespace echofield::device::events
