#pragma once

#include "workflows/runtime/transport.hpp"

/// All that the program asks of MPI, but for HDF5's use of it. A build may have none.
namespace echofield::workflows::mpi {

/// Every rank of the job, on a communicator of their own; null in a build without MPI. Starts MPI
/// if nothing has.
std::shared_ptr<Transport> world();
/// The Fortran handle of this rank's own communicator, while MPI runs.
std::optional<int> self();

/// Ends MPI if it was started.
void finalize();
/// Ends this process, and through MPI or the process that started them the other ranks.
[[noreturn]] void abort(int status);

}  // namespace echofield::workflows::mpi
