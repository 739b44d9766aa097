#include "workflows/datasets/simulate.hpp"

#include <cstring>

#include "io/dataset/dataset.hpp"
#include "io/dataset/layout.hpp"
#include "sim/core/error.hpp"
#include "sim/trace/tracer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"
#include "workflows/datasets/folder.hpp"
#include "workflows/datasets/shard_maker.hpp"
#include "workflows/library/rows.hpp"

using namespace echofield;
using workflows::Job;
using workflows::simulate;
namespace fs = std::filesystem;

namespace {

/// Three small apartments, in more than one shard.
Job small_job(const test::InputFiles& scratch, const std::vector<std::string>& overrides) {
  const auto path = scratch.write("job.toml", R"(
    scene = {generator = "apartments", count = 3, geometries = 2}
    positions = {max_sources = 2, grid = {spacing_m = 0.7}}
    solver = {rays = 256, image_order = 1}
    response = {sample_rate = 8000})");
  return Job::load(path.string(), overrides);
}

}  // namespace

TEST_CASE("a dataset gives back its job's scenes, and what the tracer found") {
  const test::InputFiles scratch;
  const Job job = small_job(scratch, {"response.store=echograms"});
  simulate(job, scratch / "out");
  const io::Dataset dataset(scratch / "out");
  REQUIRE(dataset.shard_count() > 1);
  REQUIRE(dataset.scene_count() == 3);
  CHECK(dataset.provenance().job == job.text());
  CHECK(dataset.settings().solver.rays == 256);
  CHECK_FALSE(dataset.settings().response.seconds);
  CHECK(dataset.entry(2).geometry_id == dataset.entry(0).geometry_id);
  CHECK(dataset.entry(1).geometry_id != dataset.entry(0).geometry_id);

  sim::Tracer tracer(job.settings(), sim::Directions::kept);
  const auto all_parameters = dataset.parameters({0, dataset.row_count()});
  for (std::int64_t index = 0; index < 3; ++index) {
    const auto made = job.scene(index);
    const sim::Scene read = dataset.scene(index);
    CHECK((read.mesh.vertices == made->mesh.vertices));
    CHECK(std::ranges::equal(read.mesh.triangles, made->mesh.triangles, [](auto& a, auto& b) {
      return a.vertices == b.vertices && a.surface == b.surface;
    }));
    CHECK(std::ranges::equal(read.materials, made->materials, [](auto& a, auto& b) {
      return a.name == b.name && a.absorption == b.absorption && a.scattering == b.scattering;
    }));
    CHECK(read.mesh.surfaces == made->mesh.surfaces);
    CHECK((read.sources == made->sources && read.receivers == made->receivers));
    CHECK(dataset.source_names(index) == job.source_names(index));
    CHECK(dataset.receiver_names(index) == job.receiver_names(index));

    const io::RowRange rows = dataset.rows(index, 1);
    const sim::Unit unit{made, index, 1, 0, static_cast<int>(rows.count)};
    const sim::Traced traced = tracer.trace({&unit, 1});
    CHECK((dataset.echograms(rows).bytes == traced.echograms.bytes));
    // As bytes, since NaN is a value here.
    CHECK(
        std::ranges::equal(std::as_bytes(std::span(all_parameters).subspan(rows.first, rows.count)),
                           std::as_bytes(std::span(traced.parameters))));
  }
  CHECK_THROWS_AS(dataset.rows(3), InputError);
  CHECK_THROWS_AS(dataset.rows(0, 2), InputError);
  CHECK_THROWS_AS(workflows::waveform_of(dataset, dataset.row_count()), InputError);
}

TEST_CASE("a waveform rendered from its stored echogram is the stored waveform") {
  std::vector<std::string> overrides = GENERATE(values<std::vector<std::string>>(
      {{"response.seconds=0.2"}, {"response.format=ambisonic", "response.order=1"}}));
  const test::InputFiles scratch;
  simulate(small_job(scratch, overrides), scratch / "waveforms");
  overrides.emplace_back("response.store=echograms");
  simulate(small_job(scratch, overrides), scratch / "echograms");

  const io::Dataset stored(scratch / "waveforms");
  const io::Dataset rendered(scratch / "echograms");
  for (std::int64_t row = stored.row_count() - 1; row >= 0; row -= 37) {
    const io::Waveform waveform = workflows::waveform_of(stored, row);
    CHECK(waveform.length * waveform.channels == std::ssize(waveform.samples));
    CHECK(waveform.length >= 1600);
    CHECK((waveform.samples == workflows::waveform_of(rendered, row).samples));
  }
  CHECK_THROWS_WITH(stored.echograms({0, 1}), ContainsSubstring("stores waveforms"));
}

TEST_CASE("damage is named when a dataset is read") {
  const test::InputFiles scratch;
  const Job job = small_job(scratch, {"response.store=echograms"});
  simulate(job, scratch / "out");
  const fs::path shard = scratch / "out" / io::shard_name(job.fingerprint(), 1);

  SECTION("a missing shard") {
    fs::remove(shard);
    CHECK_THROWS_WITH(io::Dataset(scratch / "out"),
                      ContainsSubstring(shard.string() + ": this shard is missing"));
    CHECK(simulate(job, scratch / "out").made.shards == 1);
  }
  SECTION("a cut-off shard") {
    fs::resize_file(shard, fs::file_size(shard) - 1);
    CHECK_THROWS_WITH(io::Dataset(scratch / "out"),
                      ContainsSubstring(shard.string() + ": this shard is cut off"));
    CHECK(simulate(job, scratch / "out").made.shards == 1);
  }
  SECTION("a damaged echogram") {
    auto file = io::hdf5::File::extend(shard);
    file.array("echograms/values").write<std::uint8_t>(0, std::vector<std::uint8_t>(64, 255));
    file.close();
    const io::Dataset dataset(scratch / "out");
    CHECK_THROWS_WITH(dataset.echograms({0, dataset.row_count()}),
                      ContainsSubstring(shard.string()) && ContainsSubstring("is damaged"));
  }
}

TEST_CASE("what another version, device or solver began is never added to") {
  const test::InputFiles scratch;
  const Job job = small_job(scratch, {"response.store=parameters"});
  const workflows::WorkPlan plan({job.size(0), job.size(1), job.size(2)});
  io::Provenance provenance = workflows::provenance_of(job);
  CHECK(simulate(job, scratch / "out").made.rows == plan.row_count());
  CHECK(simulate(job, scratch / "out").made.rows == 0);

  const auto [field, cause] = GENERATE(table<std::string io::Provenance::*, std::string>(
      {{&io::Provenance::version, "99 may give other results"},
       {&io::Provenance::device, "99 rounds differently"},
       {&io::Provenance::solver, "\"99\" gives other bits"}}));
  provenance.*field = "99";
  CHECK(workflows::ClaimedFolder(scratch / "out", provenance, plan).missing().empty());
  fs::remove(scratch / "out" / io::kIndexName);
  CHECK_THROWS_WITH(workflows::ClaimedFolder(scratch / "out", provenance, plan),
                    ContainsSubstring(cause));
}
