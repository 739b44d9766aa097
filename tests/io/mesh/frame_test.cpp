#include "io/mesh/frame.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;

namespace {

/// The sides of `shoebox_mesh`, in its order.
enum Side { bottom, top, low_y, high_x, high_y, low_x };

/// An unnamed box from the origin, without some of its sides.
sim::Mesh box(Vec3d size, const std::vector<Side>& missing = {}) {
  sim::Mesh whole = sim::shoebox_mesh(size), mesh{whole.vertices, {}, {""}};
  for (std::size_t i = 0; i < whole.triangles.size(); ++i) {
    if (std::ranges::count(missing, static_cast<Side>(i / 2)) == 0)
      mesh.triangles.push_back({whole.triangles[i].vertices, 0});
  }
  return mesh;
}

/// As a program with y up exports it.
sim::Mesh with_y_up(sim::Mesh mesh) {
  for (Vec3d& v : mesh.vertices) v = {v.x, v.z, -v.y};
  return mesh;
}

std::vector<io::FrameGuess> guesses(const sim::Mesh& mesh) {
  return io::guess_frames({.mesh = mesh}, "absent.obj", {});
}

}  // namespace

TEST_CASE("the up axis is found in open rooms, corridors and streets") {
  const sim::Mesh level =
      GENERATE(box({6, 4.5, 2.8}), box({6, 3.6, 2.5}, {top}), box({6, 4.5, 2.8}, {high_y}),
               box({20, 1.4, 2.7}), box({60, 10, 22}, {top, low_x, high_x}));
  CAPTURE(io::size_text(level.bounds().size()), level.triangles.size());
  CHECK(guesses(level)[0].frame.up == "z");
  CHECK(guesses(with_y_up(level))[0].frame.up == "y");
  CHECK(io::frame_warnings(level, "a.obj", {}).empty());
}

TEST_CASE("units are guessed by the room's height, and a doubt lists them all") {
  const auto units = [](Vec3d size) {
    std::vector<std::string> all;
    for (const io::FrameGuess& guess : guesses(box(size))) all.push_back(guess.frame.units);
    return all;
  };
  using Names = std::vector<std::string>;
  CHECK(units({8, 5, 3}) == Names{"m"});
  CHECK(units({8000, 5000, 3000}) == Names{"mm"});
  CHECK(units({800, 500, 300}) == Names{"cm"});
  CHECK(units({240, 180, 96})[0] == "in");
  CHECK(units(Vec3d{8, 5, 3} * (1 / 0.3048))[0] == "ft");
  CHECK(units({24, 16, 9}) == Names{"m", "ft"});
}

TEST_CASE("SketchUp's note of its units is followed") {
  const test::InputFiles files;
  const auto path = files.write("a.obj", "# Alias OBJ Model File\r\n# File units = feet\r\n");
  const sim::Mesh mesh = box({24, 16, 9});
  CHECK(io::guess_frames({.mesh = mesh}, path, {}).at(0).frame.units == "ft");
  CHECK_THAT(io::frame_warnings(mesh, path, {}).at(0), ContainsSubstring("units = \"ft\""));
}

TEST_CASE("a frame that is plainly wrong is named, and an odd room is not") {
  const sim::Mesh named = with_y_up(sim::shoebox_mesh({3, 2, 9}));
  CHECK_THAT(io::frame_warnings(named, "a.obj", {}).at(0),
             ContainsSubstring("\"floor\", \"ceiling\" stand upright; give up = \"y\""));
  CHECK_THAT(io::frame_warnings(named, "a.glb", {}).at(0), ContainsSubstring("up = \"z\""));
  CHECK_THAT(io::frame_warnings(with_y_up(box({7, 5, 3})), "a.stl", {}).at(0),
             ContainsSubstring("up ="));
  CHECK_THAT(
      io::frame_warnings(with_y_up(with_y_up(sim::shoebox_mesh({7, 5, 3}))), "a.obj", {}).at(0),
      ContainsSubstring("floor lies above its ceiling"));
  CHECK_THAT(io::frame_warnings(box({240, 180, 96}), "a.obj", {}).at(0),
             ContainsSubstring("\"in\""));
  CHECK(io::frame_warnings(box({240, 180, 96}), "a.obj", {"m"}).empty());
  for (const Vec3d size : {Vec3d{2.5, 2.5, 70}, {80, 0.5, 0.5}, {45, 22, 17}, {0.6, 0.5, 0.3}})
    CHECK(io::frame_warnings(box(size), "a.obj", {}).empty());
}
