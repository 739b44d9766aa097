#pragma once

#include "workflows/runtime/transport.hpp"

/// Ranks on one machine, which need no MPI.
namespace echofield::workflows::shared_memory {

/// Zeroed memory that other processes attach by its number. It has no file, so it needs no room in
/// /dev/shm, and it goes with the last process that holds it.
struct Segment {
  int id = -1;
  std::shared_ptr<void> memory;

  static Segment attach(int id);
  static Segment make(std::size_t bytes);
};

/// Where `size` ranks meet.
Segment meeting_place(int size);
std::shared_ptr<Transport> join(Segment place, int rank, int size);

}  // namespace echofield::workflows::shared_memory
