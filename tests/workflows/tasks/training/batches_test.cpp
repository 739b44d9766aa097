#include "workflows/tasks/training/batches.hpp"

#include <atomic>
#include <numeric>
#include <vector>

#include "tests/support/catch.hpp"

using namespace echofield;

TEST_CASE("batches come in order, and at most one more is made than is wanted") {
  const Helpers helpers(GENERATE(0, 2));
  const std::size_t wanted = GENERATE(1, 4, 9, 10);
  std::vector<int> items(10), taken;
  std::iota(items.begin(), items.end(), 100);
  std::atomic<std::size_t> made = 0;
  const auto make = [&](std::span<const int> batch) {
    ++made;
    return std::vector(batch.begin(), batch.end());
  };
  workflows::in_batches<int>(items, 3, helpers, make, [&](std::size_t place, int item) {
    CHECK(place == taken.size());
    taken.push_back(item);
    return taken.size() < wanted;
  });
  items.resize(wanted);
  CHECK(taken == items);
  CHECK(made <= (wanted + 2) / 3 + (helpers.empty() ? 0 : 1));
}
