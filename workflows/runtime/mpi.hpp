#pragma once

#include <mpi.h>

#include "workflows/runtime/wait.hpp"

/// For the files of this folder only.
namespace echofield::workflows::mpi {

/// Throws unless `code` is MPI_SUCCESS.
void check(int code);

/// Whether `request` has finished.
bool test(MPI_Request& request);
void wait(MPI_Request& request);

}  // namespace echofield::workflows::mpi
