#pragma once

/// Small mesh files, each of the triangle (0, 0, 0), (2, 0, 0), (0, 1, 0) unless it says otherwise.

#include <array>
#include <string>

namespace echofield::test {

template <class Number, std::size_t kCount>
std::string raw_bytes(const std::array<Number, kCount>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), sizeof numbers};
}

inline constexpr const char* kTextFacet =
    "facet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 1 0\nendloop\nendfacet\n";

inline std::string binary_stl(std::string header, std::uint32_t count = 1) {
  header.resize(80, ' ');
  return header + raw_bytes(std::array{count}) +
         raw_bytes(std::array<float, 12>{0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 1, 0}) +
         std::string(2, '\0');
}

/// Mesh 0 has the triangle as bytes four apart, and mesh 1 as sparse changes to zeros. Accessor 2
/// is its corners again, for use as shifts. `more` ends with a comma.
inline std::string gltf(const std::string& nodes, const std::string& more = "") {
  return "{" + more + R"("asset":{"version":"2.0"},"nodes":[)" + nodes + R"(],
"buffers":[{"byteLength":15,"uri":"data:application/octet-stream;base64,AAAAAAIAAAAAAQAAAAEC"}],
"bufferViews":[{"buffer":0,"byteLength":12,"byteStride":4},
{"buffer":0,"byteOffset":12,"byteLength":3}],
"accessors":[{"bufferView":0,"componentType":5121,"count":3,"type":"VEC3"},
{"bufferView":1,"componentType":5121,"count":3,"type":"SCALAR"},
{"componentType":5121,"count":3,"type":"VEC3","sparse":{"count":3,
"indices":{"bufferView":1,"componentType":5121},"values":{"bufferView":0}}}],
"materials":[{},{"name":"T\u00fcr"}],
"meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1,"material":1}]},
{"primitives":[{"attributes":{"POSITION":2},"mode":5,"material":0}]}]})";
}

/// In metres with z up. The geometry "g" has the triangle, with the symbol "a", and then a square
/// at z = 1 with "b".
inline std::string collada(const std::string& nodes, const std::string& geometry_asset = "") {
  return R"(<?xml version="1.0"?><COLLADA><asset><up_axis>Z_UP</up_axis></asset>
<library_materials><material id="m" name="oak"/><material id="n" name="felt"/></library_materials>
<library_geometries><geometry id="g">)" +
         geometry_asset + R"(<mesh><source id="s">
<float_array>0 0 0 2 0 0 0 1 0 0 0 1 1 0 1 1 1 1 0 1 1</float_array></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles material="a"><input semantic="NORMAL" offset="0"/>
<input semantic="VERTEX" source="#v" offset="1"/><p>9 0 9 1 9 2</p></triangles>
<polylist material="b"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4</vcount>
<p>3 4 5 6</p></polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w">)" +
         nodes + R"(</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>)";
}

}  // namespace echofield::test
