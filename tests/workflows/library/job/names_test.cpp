#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"
#include "workflows/library/job/job.hpp"

using namespace echofield;

namespace {

/// A box whose floor is "Boden" and whose one wall is "Tür", with the umlaut as two characters.
struct NamedRoom : test::InputFiles {
  workflows::Job load(const std::string& rows, const std::vector<std::string>& overrides = {}) {
    write("room.obj",
          "v 0 0 0\nv 6 0 0\nv 6 5 0\nv 0 5 0\nv 0 0 3\nv 6 0 3\nv 6 5 3\nv 0 5 3\n"
          "usemtl Boden\nf 1 2 3 4\nusemtl Tu\u0308r\nf 1 2 6 5\n"
          "usemtl rest\nf 5 6 7 8\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n");
    std::string table = "material,125,250,500,1000,2000,4000\ndefault,.1,.1,.1,.1,.1,.1\n";
    for (const char c : rows) table += c == ';' ? ",.6,.6,.6,.6,.6,.6\n" : std::string(1, c);
    write("materials.csv", table);
    write("points.csv", "role,x,y,z,yaw\nsource,1,1,1,\nreceiver,4,4,1,30\n");
    return workflows::Job::load(
        write(
            "job.toml",
            "[scene]\nmesh='room.obj'\nmaterials='materials.csv'\n[positions]\nfile='points.csv'"),
        overrides);
  }
};

}  // namespace

TEST_CASE_METHOD(NamedRoom, "names match in any Unicode form and letter case") {
  const workflows::Job job = load(GENERATE("T\u00fcr;", "T\u00dcR;"));
  CHECK(job.scene(0)->materials.at(1).absorption[0] == 0.6);
  CHECK(job.warnings().empty());
  CHECK(load("", {"scene.exclude=t\u00fcr"}).scene(0)->mesh.triangles.size() == 10);
}

TEST_CASE_METHOD(NamedRoom, "a row without a surface is named beside a surface without a row") {
  CHECK_THAT(load("Bodden;rest;T\u00fcr;").warnings().at(0),
             ContainsSubstring("the row \"Bodden\"") && ContainsSubstring("the surface \"Boden\""));
  CHECK(load("Boden;rest;T\u00fcr;spare;").warnings().empty());
  CHECK(load("T\u00fcr;", {"scene.exclude=T*"}).warnings().empty());
}

TEST_CASE_METHOD(NamedRoom, "what a job overrules in its table of positions is named") {
  CHECK_THAT(load("", {"positions.grid.spacing_m=1"}).warnings().at(0),
             ContainsSubstring("points.csv: its receivers are not used"));
  CHECK_THAT(load("", {"positions.yaw_deg=5"}).warnings().at(0),
             ContainsSubstring("yaw is not used"));
}

TEST_CASE_METHOD(NamedRoom, "an up axis that stands the floor upright is named") {
  const workflows::Job job =
      load("", {"scene.up=y", "positions.sources=[[1,-1,1]]", "positions.receivers=[[2,-2,2]]"});
  CHECK_THAT(job.warnings().back(), ContainsSubstring("give up = \"z\""));
}
