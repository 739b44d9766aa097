#include "workflows/runtime/mpi.hpp"

#include <stdexcept>
#include <string>

namespace echofield::workflows::mpi {

void check(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw std::runtime_error("MPI failed: " + std::string(text, length));
}

bool test(MPI_Request& request) {
  // Each test moves a collective on by one step only.
  constexpr int kSteps = 4;
  int finished = 0;
  for (int step = 0; step < kSteps && finished == 0; ++step) {
    check(MPI_Test(&request, &finished, MPI_STATUS_IGNORE));
  }
  return finished != 0;
}

void wait(MPI_Request& request) {
  wait_until([&] { return test(request); });
}

}  // namespace echofield::workflows::mpi
