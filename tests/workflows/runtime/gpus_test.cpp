#include "workflows/runtime/gpus.hpp"

#include <algorithm>

#include "tests/support/catch.hpp"

namespace echofield::workflows {
namespace {

using Seen = std::vector<std::vector<Uuid>>;
constexpr Uuid kA{1}, kB{2}, kC{3}, kD{4};

TEST_CASE("ranks that see the same GPUs take them in turn") {
  const int gpus = GENERATE(1, 2, 3, 8);
  const int ranks = GENERATE(1, 2, 5, 16);
  std::vector<Uuid> all(gpus);
  for (int gpu = 0; gpu < gpus; ++gpu) all[gpu][15] = static_cast<unsigned char>(100 - gpu);
  const std::vector<int> taken = assign_gpus(Seen(ranks, all));
  for (int rank = 0; rank < ranks; ++rank) CHECK(taken[rank] == rank % gpus);
}

TEST_CASE("ranks that were given GPUs of their own keep to them") {
  CHECK(assign_gpus(Seen{{kA}, {kB}, {kC}}) == std::vector{0, 0, 0});
  CHECK(assign_gpus(Seen{{kA, kB}, {kC, kD}, {kA, kB}, {kC, kD}}) == std::vector{0, 0, 1, 1});
}

TEST_CASE("a rank with a choice leaves a GPU to one that has none") {
  CHECK(assign_gpus(Seen{{kA, kB}, {kA}}) == std::vector{1, 0});
}

TEST_CASE("a GPU is known by its UUID, in whatever order the ranks see them") {
  CHECK(assign_gpus(Seen{{kA, kB}, {kB, kA}}) == std::vector{0, 0});
}

}  // namespace
}  // namespace echofield::workflows
