#pragma once

#include <mpi.h>

#include <functional>

/// For the files of this folder only.
namespace echofield::workflows::mpi {

/// Throws unless `code` is MPI_SUCCESS.
void check(int code);

/// Asks `done` until it says yes. MPI's own waits spin, which would charge an idle rank a whole
/// core; this one soon sleeps, and overshoots by an eighth of the wait at most.
void wait_until(const std::function<bool()>& done);

/// Whether `request` has finished.
bool test(MPI_Request& request);
void wait(MPI_Request& request);

}  // namespace echofield::workflows::mpi
