#include "workflows/tasks/scaling/projection.hpp"

#include <numeric>

#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::workflows;

TEST_CASE("with even costs a projection follows Amdahl's law") {
  const WorkPlan plan(std::vector(64, sim::SceneSize{4, 1000}));
  REQUIRE(plan.shards().size() == 64);
  const std::vector unit_s(plan.unit_count(), 1.0);
  const Overheads overheads{
      .start_s = 0.5, .write_s = 0.25e-3, .index_s = 0.125e-3, .index_alone_s = 0.01};
  CHECK(project_simulation(plan, unit_s, 1, overheads).efficiency == Approx(1));
  // On 256 ranks, four share each shard.
  for (const int ranks : {16, 256}) {
    const io::ScalingRow row = project_simulation(plan, unit_s, ranks, overheads);
    CHECK(row.seconds == Approx(0.5 + 64 * 5.5 / ranks + 0.64));
    CHECK(row.efficiency == Approx((0.5 + 64 * 5.5 + 0.64) / (ranks * row.seconds)));
  }
}

TEST_CASE("drawn costs keep the sample's mean, and uneven ones make ranks wait") {
  const WorkPlan plan(std::vector(4000, sim::SceneSize{1, 100}));
  const auto unit_s = draw_unit_seconds(plan, std::vector<UnitCost>{{100, 0.1}, {100, 0.4}});
  CHECK(std::reduce(unit_s.begin(), unit_s.end()) == Approx(1000));
  CHECK(std::ranges::max(unit_s) == Approx(4 * std::ranges::min(unit_s)));
  CHECK(project_simulation(plan, unit_s, 1024, {}).efficiency < 0.8);
}

TEST_CASE("a projected training meets the measured one, and waits as order statistics say") {
  const io::ScalingRow alone{"train", "weak", "measured", 1, 8, 90};
  const io::ScalingRow two{"train", "weak", "measured", 2, 16, 100, {0.9, 0.06, 0.04, 0}};
  CHECK(project_training(alone, two, 1).efficiency == Approx(1));
  CHECK(project_training(alone, two, 2).seconds == Approx(100));
  // The largest of two normal values has a mean of 1 / √π, and that of three 1.5 times as much.
  CHECK(project_training(alone, two, 3).seconds == Approx(90 + 6 * 1.5 + 4 * 4.0 / 3));
}
