#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>

#include "io/mesh/mesh.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/mesh_samples.hpp"

using namespace echofield;
using namespace std::string_literals;

namespace {

using Names = std::vector<std::string>;
using Corners = std::array<Vec3d, 3>;
constexpr Corners kTriangle{{{0, 0, 0}, {2, 0, 0}, {0, 1, 0}}};

sim::Mesh as_stored(const std::string& name, const std::string& bytes) {
  return io::read_mesh_file(test::InputFiles().write(name, bytes)).mesh;
}

Vec3d normal_of(const sim::Mesh& mesh, std::size_t triangle) {
  const auto [a, b, c] = mesh.corners(mesh.triangles.at(triangle));
  return normalized(cross(b - a, c - a));
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != text.npos; at += with.size())
    text.replace(at, old.size(), with);
  return text;
}

std::string binding(const std::string& symbol, const std::string& material) {
  return "<instance_material symbol='" + symbol + "' target='#" + material + "'/>";
}

std::string bound_instance(const std::string& bindings) {
  return "<node><instance_geometry url='#g'><bind_material><technique_common>" + bindings +
         "</technique_common></bind_material></instance_geometry></node>";
}

constexpr const char* kPlyVertices =
    "element vertex 3\nproperty float x\nproperty float y\nproperty float z\n";
constexpr const char* kPlyFaces = "element face 1\nproperty list uchar int64 vertex_index\n";

}  // namespace

TEST_CASE("every form of a file gives the same triangle, wound the same way") {
  const std::string stl = "solid B\xFCro\n"s + test::kTextFacet + "endsolid";
  const std::string ply = "ply\nformat ascii 1.0\n"s + kPlyVertices + kPlyFaces +
                          "end_header\n0 0 0\n2 0 0\n0 1 0\n3 0 1 2\n";
  const std::pair<std::string, std::string> files[] = {
      {"a.stl", stl},
      {"a.STL", "\xEF\xBB\xBF " + replaced(replaced(stl, "vertex", "VERTEX"), "solid", "SOLID")},
      {"a.stl", replaced(stl, "\n", "\r") + "\n\0\0"s},
      {"a.stl", test::binary_stl("solid, though it is binary")},
      {"a.stl", test::binary_stl("solid") + "\r\n"},
      {"a.stl", test::binary_stl("") + std::string(378, '\0')},
      {"a.stl", test::binary_stl("", 0)},
      {"a.ply", "\xEF\xBB\xBF" + replaced(ply, "\n", "\r\n")},
      {"a.ply", replaced(replaced(ply, "\n", "\r"), "ply", "PLY")},
      {"a.ply", replaced(ply, "1.0\n", "1.0\ncomment \xFC" + std::string(5000, 'x') + "\n")},
      {"a.ply", "ply\nformat ascii 1.0\n"s + kPlyFaces + kPlyVertices +
                    "end_header\n3 0 1 2\n0 0 0\n2 0 0\n0 1 0\n"},
      {"a.ply", replaced(replaced(ply, "face", "tristrips"), "3 0 1 2", "4 0 1 2 -1")},
      {"a.obj", "V 0 0 0\nv\u00a02 0 0\nv 0 1 0\nF 1 2 3\n"},
      {"a.obj", "# f\xFCr\nv 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n"},
      {"a.gltf", "\xEF\xBB\xBF" + test::gltf(R"({"mesh":0})")},
      {"a.gltf", test::gltf(R"({"mesh":1})", R"("extensionsRequired":["KHR_mesh_quantization"],)")},
  };
  for (const auto& [name, bytes] : files) {
    CAPTURE(name, bytes);
    const sim::Mesh mesh = as_stored(name, bytes);
    REQUIRE(mesh.triangles.size() == 1);
    CHECK(mesh.corners(mesh.triangles[0]) == kTriangle);
  }
}

TEST_CASE("solids, and groups without materials, are surfaces under their whole names") {
  const auto solid = [](const std::string& name) {
    return "solid " + name + "\r\n" + test::kTextFacet + "endsolid " + name + "\r\n";
  };
  CHECK(as_stored("a.stl", solid("Hall vertex 1") + "solid empty\nendsolid\n" + solid("Hall wall"))
            .surfaces == Names{"Hall vertex 1", "Hall wall"});
  CHECK(as_stored("a.obj", "v 0 0 0\nv 2 0 0\nv 0 1 0\ng floor\nf 1 2 3\ng rear wall\nf 3 2 1\n")
            .surfaces == Names{"floor", "rear wall"});
}

TEST_CASE("a mirrored instance keeps its front") {
  const sim::Mesh gltf = as_stored(
      "a.gltf",
      test::gltf(R"({"scale":[-1,1,1],"children":[1]},{"mesh":0},{"mesh":0,"scale":[1,1,-1]})"));
  CHECK(normal_of(gltf, 0) == Vec3d{0, 0, 1});
  CHECK(normal_of(gltf, 1) == Vec3d{0, 0, -1});
  const sim::Mesh collada = as_stored(
      "a.dae", test::collada("<node><scale>1 -1 1</scale><instance_geometry url='#g'/></node>"));
  for (std::size_t i = 0; i < 3; ++i) CHECK(normal_of(collada, i) == Vec3d{0, 0, 1});
}

TEST_CASE("glTF's instances, materials and outside buffers are read") {
  const sim::Mesh mesh = as_stored("a.gltf", test::gltf(R"({"mesh":0},{"mesh":1,
      "extensions":{"EXT_mesh_gpu_instancing":{"attributes":{"TRANSLATION":2}}}})"));
  CHECK(mesh.surfaces == Names{"Tür", "material 1"});
  CHECK(mesh.triangles.size() == 4);
  CHECK(mesh.bounds().high == Vec3d{4, 2, 0});

  const test::InputFiles files;
  files.write("my room ü.bin", "\0\0\0\0\2\0\0\0\0\1\0\0\0\1\2"s);
  const std::string text = replaced(test::gltf(R"({"mesh":0})"),
                                    "data:application/octet-stream;base64,AAAAAAIAAAAAAQAAAAEC",
                                    "my%20room%20%C3%BC.bin");
  CHECK(io::read_mesh_file(files.write("a.gltf", text)).mesh.bounds().high == Vec3d{2, 1, 0});
}

TEST_CASE("a mesh that Draco compressed is read") {
  draco::TriangleSoupMeshBuilder builder;
  builder.Start(1);
  const int position =
      builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
  const std::array<float, 9> corners{0, 0, 0, 2, 0, 0, 0, 1, 0};
  builder.SetAttributeValuesForFace(position, draco::FaceIndex(0), &corners[0], &corners[3],
                                    &corners[6]);
  draco::EncoderBuffer packed;
  REQUIRE(draco::Encoder().EncodeMeshToBuffer(*builder.Finalize(), &packed).ok());

  const test::InputFiles files;
  files.write("a.bin", {packed.data(), packed.size()});
  const std::string text = R"({"asset":{"version":"2.0"},"nodes":[{"mesh":0}],
      "buffers":[{"uri":"a.bin"}],"bufferViews":[{"buffer":0,"byteLength":LENGTH}],
      "accessors":[{"componentType":5126,"count":3,"type":"VEC3"}],
      "meshes":[{"primitives":[{"attributes":{"POSITION":0},"extensions":
      {"KHR_draco_mesh_compression":{"bufferView":0,"attributes":{"POSITION":0}}}}]}]})";
  const auto read = [&](std::size_t length) {
    return io::read_mesh_file(
               files.write("a.gltf", replaced(text, "LENGTH", std::to_string(length))))
        .mesh;
  };
  const sim::Mesh mesh = read(packed.size());
  CHECK(mesh.bounds().high == Vec3d{2, 1, 0});
  CHECK(normal_of(mesh, 0) == Vec3d{0, 0, 1});
  CHECK_THAT(test::refusal([&] { read(packed.size() / 2); }), ContainsSubstring("damaged"));
}

TEST_CASE("in COLLADA the nearest asset sets the unit and the up axis") {
  const std::string node = R"(<node><translate>1 0 0</translate>
      <node><asset><unit meter="0.01"/><up_axis>Y_UP</up_axis></asset>
      <translate>0 300 0</translate><instance_geometry url="#g"/></node></node>)";
  const auto high = [&](const std::string& asset) {
    return as_stored("a.dae", test::collada(node, asset)).bounds().high;
  };
  CHECK(norm(high("") - Vec3d{3, 1, 4}) < 1e-12);
  CHECK(norm(high("<asset><unit meter='0.5'/></asset>") - Vec3d{2, 0.5, 3.5}) < 1e-12);
  CHECK(norm(high("<asset><up_axis>X_UP</up_axis></asset>") - Vec3d{1, 0, 5}) < 1e-12);
}

TEST_CASE("a COLLADA file may have decimal commas") {
  const std::string node = "<node><scale>1,5 1 1</scale><instance_geometry url='#g'/></node>";
  CHECK(as_stored("a.dae", test::collada(node)).bounds().high.x == 3);
}

TEST_CASE("each COLLADA instance has its own materials, or none") {
  const sim::Mesh mesh =
      as_stored("a.dae", test::collada(bound_instance(binding("a", "m") + binding("b", "n")) +
                                       bound_instance(binding("a", "m"))));
  CHECK(mesh.surfaces == Names{"oak", "felt", ""});
  REQUIRE(mesh.triangles.size() == 6);
  CHECK(mesh.triangles[5].surface == 2);
  CHECK(mesh.corners(mesh.triangles[5]) == mesh.corners(mesh.triangles[2]));
}

TEST_CASE("a mesh that cannot be read whole is refused with the cause") {
  const std::string gltf = test::gltf(R"({"mesh":0})");
  const std::string facet = test::kTextFacet;
  const std::array<std::string, 3> cases[] = {
      {"a.obj", "v 0 0 0\nv 2 0 0\nv 0 1 0\nusemtl T\xFCr\nf 1 2 3\n", "\"T\\xFCr\" is not UTF-8"},
      {"a.stl", "solid a\n" + facet + "endsolid\nsolid \xE9\n" + facet + "endsolid", "not UTF-8"},
      {"a.stl", "solid a\n" + replaced(facet, "2 0", "2,5 0") + "endsolid", "a.stl:5: the coord"},
      {"a.stl", test::binary_stl("", 2), "counts 2 triangles and holds 1"},
      {"a.stl", test::binary_stl("") + test::binary_stl("").substr(84), "counts 1 triangles and"},
      {"a.ply", "ply\nformat ascii 1.0\n"s + kPlyVertices + "end_header\n0 0 0 1 0 0 0 1 0",
       "point cloud"},
      {"a.gltf", replaced(gltf, "AAEC", "AAEJ"), "uses vertex 9"},
      {"a.gltf", test::gltf("{}", R"("extensionsRequired":["EXT_meshopt_compression"],)"),
       "meshopt"},
      {"a.gltf", test::gltf(R"({"children":[0]})", R"("scenes":[{"nodes":[0]}],)"), "holds itself"},
      {"a.dae", test::collada("<node id='n'><instance_node url='#n'/></node>"), "holds itself"},
      {"a.dae", test::collada("<node><instance_geometry url='b.dae#g'/></node>"),
       "not in the file"},
  };
  for (const auto& one : cases) {
    CHECK_THAT(test::refusal([&] { as_stored(one[0], one[1]); }),
               ContainsSubstring(one[0]) && ContainsSubstring(one[2]));
  }
}
