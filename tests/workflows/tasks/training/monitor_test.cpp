#include "workflows/tasks/training/monitor.hpp"

#include "tests/support/catch.hpp"

using namespace echofield::workflows;

namespace {

/// Runs up to 55 steps, validating every ten with these losses in turn, and lists the steps kept.
std::vector<std::int64_t> kept_steps(std::vector<double> losses, int patience,
                                     std::int64_t expected_steps) {
  const Ranks alone;
  std::vector<std::int64_t> kept;
  std::int64_t step = 0;
  std::size_t next = 0;
  Monitor monitor(
      {.steps = 55, .validate_every = 10, .patience = patience, .files = {}}, alone, nullptr,
      [&] {
        return losses.empty() ? echofield::learn::Moments{}
                              : echofield::learn::Moments{2, 2 * losses.at(next++)};
      },
      [&](std::int64_t steps) { kept.push_back(steps); });
  while (step < 55) {
    ++step;
    if (!monitor.after_step(step - 1, static_cast<double>(step))) break;
  }
  monitor.finish();
  CHECK(monitor.steps_done() == expected_steps);
  CHECK(monitor.best_step() == kept.back());
  CHECK(monitor.final_loss() == Approx(0.95 * expected_steps).margin(0.6));
  return kept;
}

using Steps = std::vector<std::int64_t>;

}  // namespace

TEST_CASE("the weights that validate best are kept, the last ones included") {
  CHECK(kept_steps({5, 3, 4, 2, 6, 7}, 0, 55) == Steps{10, 20, 40});
  CHECK(kept_steps({5, 6, 6, 6, 6, 1}, 0, 55) == Steps{10, 55});
}

TEST_CASE("training stops when its patience runs out") {
  CHECK(kept_steps({5, 3, 4, 4}, 2, 40) == Steps{10, 20});
}

TEST_CASE("with nothing to validate on, the latest weights are kept") {
  CHECK(kept_steps({}, 1, 55) == Steps{10, 20, 30, 40, 50, 55});
}
