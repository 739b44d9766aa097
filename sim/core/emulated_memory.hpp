#pragma once

#include <cstddef>

/// The "device" memory of a build with ECHOFIELD_EMULATE_GPU: pages that the host can touch only
/// while a kernel or a copy runs. A transfer that is missing then fails as it would on a GPU.
namespace echofield::device::emulated {

void* allocate(std::size_t bytes);
void release(void* address);
std::size_t free_bytes();

/// Calls may nest, and come from several threads.
void open();
void close();

/// Throws if any word of a kernel's arguments is the address of host memory.
void refuse_host_pointers(const char* label, const void* kernel, std::size_t bytes);

}  // namespace echofield::device::emulated
