#include "workflows/tasks/scaling/projection.hpp"

#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::workflows;

TEST_CASE("with even costs a projection follows Amdahl's law") {
  const WorkPlan plan(std::vector(64, sim::SceneSize{1, 1000}));
  REQUIRE(plan.shards().size() == 64);
  const CostModel model{.row_s = 0.001, .shard_s = 0.25, .serial_s = 0.01};
  CHECK(project(plan, 1, model).efficiency == Approx(1));
  const io::ScalingRow row = project(plan, 16, model);
  CHECK(row.seconds == Approx(4 * 1.25 + 0.64));
  CHECK(row.efficiency == Approx(64 * 1.26 / (16 * row.seconds)));
  CHECK(project(plan, 128, model).seconds == Approx(1.25 + 0.64));
}

TEST_CASE("a fitted model keeps the mean cost, and uneven costs make ranks wait") {
  CostModel model;
  model.fit(std::vector<UnitCost>{{100, 0.1}, {100, 0.4}});
  CHECK(model.row_s == Approx(0.0025));
  CHECK(model.deviation == Approx(std::log(2)));
  const WorkPlan plan(std::vector(4000, sim::SceneSize{1, 100}));
  CHECK(project(plan, 1, model).seconds == Approx(1000).epsilon(0.04));
  CHECK(project(plan, 1024, model).efficiency < 0.8);
}
