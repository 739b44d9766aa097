#include <random>

#include "sim/trace/tracer.hpp"
#include "tests/support/catch.hpp"
#include "workflows/library/simulate/work_plan.hpp"

using namespace echofield;
using workflows::WorkPlan;

TEST_CASE("units and shards cover every row once, in order") {
  std::mt19937 random(GENERATE(range(1, 20)));
  std::vector<sim::SceneSize> sizes(1 + random() % 30);
  for (auto& [sources, receivers] : sizes) {
    sources = 1 + static_cast<std::int64_t>(random() % 9);
    receivers = 1 + static_cast<std::int64_t>(random() % (1U << random() % 13));
  }
  const WorkPlan plan(sizes);

  std::int64_t index = 0;
  std::int64_t row = 0;
  bool in_order = true;
  for (std::int64_t scene = 0; scene < std::ssize(sizes); ++scene) {
    const auto [sources, receivers] = sizes[scene];
    std::int64_t done = 0;
    while (in_order && done < sources * receivers) {
      const auto unit = plan.unit(index++);
      const std::int64_t each = unit.rows.count / unit.sources;
      in_order = unit.scene == scene && unit.source * receivers + unit.first_receiver == done &&
                 unit.rows.first == row && each > 0 && each <= sim::kMaxUnitReceivers &&
                 unit.first_receiver + each <= receivers &&
                 (unit.sources == 1 || each == receivers);
      done += unit.rows.count;
      row += unit.rows.count;
    }
    in_order &= done == sources * receivers;
  }
  REQUIRE(in_order);
  CHECK(index == plan.unit_count());
  CHECK(row == plan.row_count());

  index = 0;
  for (const auto& shard : plan.shards()) {
    in_order &= shard.first_unit == index && shard.rows.first == plan.unit(index).rows.first;
    index += shard.units;
    in_order &= shard.rows.end() == plan.unit(index - 1).rows.end();
  }
  CHECK(in_order);
  CHECK(index == plan.unit_count());
}

TEST_CASE("a source's receivers are split evenly") {
  const WorkPlan plan({{1, 1025}});
  REQUIRE(plan.unit_count() == 2);
  CHECK(plan.unit(0).rows.count == 512);
  CHECK(plan.unit(1).rows.count == 513);
}

TEST_CASE("many sources with few receivers share their traces") {
  const WorkPlan plan({{2050, 2}});
  REQUIRE(plan.unit_count() == 3);
  CHECK(plan.unit(1).source == 683);
  CHECK(plan.unit(1).rows.first == 2 * 683);
  CHECK(WorkPlan({{2050, 2}}, WorkPlan::Reciprocity::never).unit_count() == 2050);
  CHECK(WorkPlan({{3, 1}, {8, 4}}).unit_count() == 11);
}

TEST_CASE("four million rows make at most 500 shards, none too large for memory") {
  const sim::SceneSize size =
      GENERATE(sim::SceneSize{12, 333}, sim::SceneSize{4000, 1}, sim::SceneSize{1, 4000});
  const WorkPlan plan(std::vector(1000, size));
  CHECK(plan.shards().size() <= 500);
  std::int64_t most_rows = 0;
  for (const auto& shard : plan.shards()) most_rows = std::max(most_rows, shard.rows.count);
  CHECK(most_rows < 10000);
}

TEST_CASE("the shards of a very large job shrink towards its end") {
  const WorkPlan plan(std::vector(10000, sim::SceneSize{12, 333}));
  const auto& shards = plan.shards();
  CHECK(shards[shards.size() / 2].rows.count == shards.front().rows.count);
  CHECK(shards[shards.size() - 10].rows.count < shards.front().rows.count / 10);
  CHECK(std::ssize(shards) < 13 * plan.row_count() / shards.front().rows.count / 10);
}
