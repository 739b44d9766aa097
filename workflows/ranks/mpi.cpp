#include "workflows/ranks/mpi.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>

namespace echofield::workflows::mpi {

void check(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw std::runtime_error("MPI failed: " + std::string(text, length));
}

void wait_until(const std::function<bool()>& done) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  while (!done()) {
    const Clock::duration waited = Clock::now() - start;
    if (waited > 50us) std::this_thread::sleep_for(std::min<Clock::duration>(waited / 8, 10ms));
  }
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
