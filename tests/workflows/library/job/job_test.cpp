#include "workflows/library/job/job.hpp"

#include <map>

#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;
using workflows::Job;

namespace {

/// An L-shaped room, 6 by 5 m with the corner beyond (3, 3) cut away, and the files of a job on it.
struct Room : test::InputFiles {
  Room() {
    write("room.obj",
          "v 0 0 0\nv 6 0 0\nv 6 3 0\nv 3 3 0\nv 3 5 0\nv 0 5 0\n"
          "v 0 0 3\nv 6 0 3\nv 6 3 3\nv 3 3 3\nv 3 5 3\nv 0 5 3\n"
          "f 9 10 11 12 7 8\nusemtl Floor\nf 3 4 5 6 1 2\nusemtl walls\n"
          "f 1 2 8 7\nf 2 3 9 8\nf 3 4 10 9\nf 4 5 11 10\nf 5 6 12 11\nf 6 1 7 12\n");
    write_materials("floor,.2,.2,.2,.2,.2,.2\ndefault,.1,.1,.1,.1,.1,.1\n");
    write("positions.csv", "role,name,x,y,z\nsource,talker,1.1,1,1\nreceiver,mic,5,2,1\n");
  }
  void write_materials(const std::string& rows) const {
    write("materials.csv", "material,125,250,500,1000,2000,4000\n" + rows);
  }
  Job load(const std::vector<std::string>& overrides = {}) const {
    return Job::load(write("job.toml",
                           "[scene]\nmesh = \"room.obj\"\nmaterials = \"materials.csv\"\n"
                           "[positions]\nfile = \"positions.csv\"\n"),
                     overrides);
  }
  std::string refusal(const std::vector<std::string>& overrides = {}) const {
    return test::refusal([&] { load(overrides); });
  }
};

}  // namespace

TEST_CASE_METHOD(Room, "a surface takes its own material before a default, and the job's first") {
  const auto absorption = [&](const std::vector<std::string>& overrides) {
    std::vector<double> values;
    const auto scene = load(overrides).scene(0);
    for (const sim::Material& material : scene->materials) values.push_back(material.absorption[0]);
    return values;
  };
  CHECK(absorption({}) == std::vector{0.1, 0.2, 0.1});
  CHECK(absorption({"materials.default=0.5"}) == std::vector{0.5, 0.2, 0.5});
  CHECK(absorption({"materials.floor=absorber"}) == std::vector{0.1, 0.95, 0.1});
  CHECK(load().source_names(0) == std::vector<std::string>{"talker"});
}

TEST_CASE_METHOD(Room,
                 "a surface without a material, or a material without a surface, is refused") {
  CHECK_THAT(refusal({"materials.wals=0.5"}),
             ContainsSubstring("no surface \"wals\" (did you mean \"walls\"?)"));
  write_materials("floor,.2,.2,.2,.2,.2,.2\n");
  CHECK_THAT(refusal(), ContainsSubstring("materials.csv: the unnamed surface of") &&
                            ContainsSubstring("room.obj has no material"));
}

TEST_CASE_METHOD(Room, "points must be strictly inside, and 1 cm apart") {
  CHECK_THAT(refusal({"positions.receivers=[[4,4,1]]"}),
             ContainsSubstring("\"R1\" at (4, 4, 1) is outside"));
  CHECK_THAT(refusal({"positions.sources=[[1,1,1e300]]"}),
             ContainsSubstring("is outside the room"));
  CHECK_THAT(refusal({"positions.sources=[[1,1,0]]"}), ContainsSubstring("lies on a surface"));
  CHECK_THAT(refusal({"positions.sources=[[5,2.0099,1]]"}),
             ContainsSubstring(
                 "positions.csv:3: receiver \"mic\" at (5, 2, 1) is on top of source \"S1\""));
  CHECK(load({"positions.sources=[[5,2.01,1],[4.99,2,1],[5.006,2.008,1]]"}).size(0).sources == 3);
  CHECK(load({"positions.receivers=[[1e-6,1e-6,1e-6],[5.999999,2.999999,2.999999]]"})
            .size(0)
            .receivers == 2);
}

TEST_CASE_METHOD(Room, "a grid fills the room's air, but for the margin and the sources") {
  // The L has 24 square metres, and each centre is exactly the margin from a wall or more.
  CHECK(load({"positions.grid.spacing_m=1"}).size(0).receivers == 24);
  CHECK(load({"positions.grid.spacing_m=1", "positions.grid.margin_m=0.6"}).size(0).receivers == 7);
  CHECK(
      load({"positions.grid.spacing_m=1", "positions.sources=[[1.5,1.5,1.5]]"}).size(0).receivers ==
      23);
  CHECK_THAT(refusal({"positions.grid.height_m=4"}),
             ContainsSubstring("no point of the grid is inside"));
}

TEST_CASE_METHOD(Room, "a mesh that looks like centimetres needs its units said") {
  write("room.obj",
        "v 0 0 0\nv 1600 0 0\nv 0 1600 0\nv 0 0 300\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n");
  CHECK_THAT(refusal(), ContainsSubstring("give units = \"cm\""));
  CHECK(load({"scene.units=cm"}).scene(0)->mesh.bounds().high.z == 3);
  CHECK(load({"scene.units=m"}).scene(0)->mesh.bounds().high.z == 300);
}

TEST_CASE_METHOD(Room, "a missing file is named, with the key that asked for it") {
  CHECK_THAT(refusal({"scene.mesh=absent.obj"}),
             ContainsSubstring("scene.mesh names") && ContainsSubstring("absent.obj"));
  CHECK_THAT(test::refusal([] { Job::load("mras-smal"); }),
             ContainsSubstring("did you mean \"mras-small\""));
}

TEST_CASE_METHOD(Room, "the fingerprint follows contents and settings, and not folders") {
  const std::string first = load().fingerprint();
  CHECK(Room().load().fingerprint() == first);
  CHECK(load({"response.format=mono"}).fingerprint() == first);
  CHECK(Job::load(write("as used.toml", load().text())).fingerprint() == first);
  CHECK(load({"seed=5"}).fingerprint() != first);
  write_materials("default,.1,.1,.1,.1,.1,.1\n");
  const std::string second = load().fingerprint();
  CHECK(second != first);
  write("positions.csv", "role,name,x,y,z\nsource,talker,1.1,1,1\nreceiver,mic,5,2,1.001\n");
  CHECK(load().fingerprint() != second);
}

TEST_CASE(
    "mras has the paper's 200 geometries, five times each, and about four million responses") {
  const Job job = Job::load("mras");
  std::map<std::int64_t, int> scenes_of;
  std::int64_t responses = 0;
  for (std::int64_t i = 0; i < job.scene_count(); ++i) {
    ++scenes_of[job.geometry_id(i)];
    responses += job.size(i).sources * job.size(i).receivers;
  }
  CHECK(scenes_of.size() == 200);
  for (const auto& entry : scenes_of) CHECK(entry.second == 5);
  CHECK(responses == Approx(4e6).epsilon(0.05));
  CHECK(job.settings().response.channels() == 9);
  CHECK(Job::load("mras-small").scene(19)->sources == job.scene(19)->sources);
}

TEST_CASE("every recipe loads, and stores echograms") {
  for (const std::string& name : workflows::recipe_names()) {
    CHECK(Job::load(name).store() == workflows::Store::echograms);
  }
  CHECK(Job::load("demo").source_names(7) == std::vector<std::string>{"S1", "S2"});
}
