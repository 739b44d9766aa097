#include "io/mesh/mesh.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;

namespace {

sim::Mesh read(const std::string& text, const io::MeshFrame& frame = {}) {
  return io::read_mesh(test::InputFiles().write("room.obj", text), {frame, {}, 0});
}

constexpr const char* kCorners =
    "v 0 0 0\nv 6 0 0\nv 6 5 0\nv 0 5 0\nv 0 0 3\nv 6 0 3\nv 6 5 3\nv 0 5 3\n";
constexpr const char* kFiveFaces = "f 1 2 3 4\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8";

}  // namespace

TEST_CASE("an OBJ file is read as exporters write it") {
  const sim::Mesh mesh = read(
      "# a room\r\nmtllib absent.mtl\r\no Room\r\nv 0 0 0 1\r\nv\t+4.0 0 0 .5 .5 .5\r\n"
      "v 4 3e0 0 # corner\r\nv 0.1234567890123 3 0\r\nvt 0 0\r\nvn 0 0 1\r\ns off\r\nf 1 2 3\r\n"
      "usemtl unused\r\nf 1 2 2\r\nusemtl Material #25 \r\nf 1/1/1 -2//1 \\\r\n -1/1\r\nl 1 2\r\n");
  CHECK(mesh.surfaces == std::vector<std::string>{"", "Material #25"});
  REQUIRE(mesh.triangles.size() == 2);
  CHECK(mesh.triangles[1].vertices == std::array<std::uint32_t, 3>{0, 2, 3});
  CHECK(mesh.triangles[1].surface == 1);
  CHECK(mesh.vertices[3].x == 0.1234567890123);
}

TEST_CASE("units and the up axis turn a mesh into metres with z up") {
  const sim::Mesh mesh = read("v 0 0 0\nv 3950 0 0\nv 100 2700 -1500\nf 1 2 3\n", {"mm", "y"});
  CHECK(mesh.vertices[1] == Vec3d{3.95, 0, 0});
  CHECK(mesh.vertices[2] == Vec3d{0.1, 1.5, 2.7});
  CHECK(read("v 0 0 0\nv 10 0 0\nv 0 1 0\nf 1 2 3\n", {"ft"}).vertices[1].x == Approx(3.048));
  CHECK_THAT(test::refusal([] { io::check_frame({"yd"}); }), ContainsSubstring("\"yd\""));
}

TEST_CASE("a room may be open, and its last line need not be ended") {
  CHECK(read(std::string(kCorners) + kFiveFaces).triangles.size() == 10);
  CHECK(read(std::string(kCorners) + kFiveFaces + "\nf 5 6 7 8\nv 1 1 1").triangles.size() == 12);
}

TEST_CASE("a bad OBJ file is named with its line and cause") {
  const auto [rest, message] = GENERATE(table<std::string, std::string>({
      {"v 1 2", "room.obj:9: the vertex has fewer than three coordinates"},
      {"v 1 nan 2\n", ":9: the coordinate \"nan\" is not a finite number"},
      {"v 1 1e999 2\n", "not a finite number"},
      {"v 1,5 2 2\n", "decimal points"},
      {"f 1 2", ":9: the face has fewer than three corners"},
      {"f 1 2 9\n", "uses vertex 9, but 8 come before it"},
      {"f 0 1 2\n", "uses vertex 0"},
      {"f 1 2 -9\n", "uses vertex -9"},
      {"f 1 2 x\n", "\"x\" is not a vertex number"},
      {"f 1 2 4 3\n", "edges cross"},
      {"", "without a face"},
      {std::string(kFiveFaces) + "\nf 5 6 7", ":14: the file is cut off"},
      {std::string(kFiveFaces) + "\nusem", "the file is cut off"},
      {std::string(kFiveFaces) + "\nv 0 0 3\n", "the file is cut off"},
      {"v 6000 0 0\nf 1 9 3\n", "units = \"mm\" would make it 6 m"},
  }));
  const std::string text = kCorners + rest;
  CHECK_THAT(test::refusal([&] { read(text); }), ContainsSubstring(message));
}
