#include "io/mesh/gltf.hpp"

#include <draco/compression/decode.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "io/mesh/gltf_document.hpp"
#include "io/mesh/instances.hpp"
#include "io/text/faults.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

using Json = nlohmann::json;

constexpr const char* kDraco = "KHR_draco_mesh_compression";
constexpr const char* kInstancing = "EXT_mesh_gpu_instancing";

/// Extensions that change only how a scene looks need not be understood.
void check_extensions(const Json& root) {
  for (const Json& required : member(root, "extensionsRequired")) {
    const auto name = required.get<std::string>();
    const auto mentions = [&](const char* word) { return name.find(word) != name.npos; };
    if (name == kDraco || name == kInstancing || name == "KHR_mesh_quantization" ||
        mentions("_materials_") || mentions("_texture_") || mentions("_lights_") ||
        mentions("_technique"))
      continue;
    throw InputError(fmt::format("it needs the extension {}, which is not read; export it without",
                                 quote(name)));
  }
}

Transform compose(const double* translation, const double* rotation, const double* scale) {
  return Transform::translation({translation[0], translation[1], translation[2]}) *
         Transform::rotation({rotation[0], rotation[1], rotation[2]}, rotation[3]) *
         Transform::scale({scale[0], scale[1], scale[2]});
}

constexpr std::array<double, 3> kNoTranslation{}, kNoScale{1, 1, 1};
constexpr std::array<double, 4> kNoRotation{0, 0, 0, 1};

Transform own_transform(const Json& node) {
  if (node.contains("matrix")) {
    const auto m = node["matrix"].get<std::array<double, 16>>();
    return {{{{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}}}, {m[12], m[13], m[14]}};
  }
  return compose(node.value("translation", kNoTranslation).data(),
                 node.value("rotation", kNoRotation).data(), node.value("scale", kNoScale).data());
}

class GltfReader {
 public:
  explicit GltfReader(GltfDocument& document) : document_(document) {}

  MeshFile read() && {
    check_extensions(document_.root());
    for (const Json& node : roots()) visit(node, {}, 0, 0);
    MeshFile file = std::move(instances_).build();
    std::vector<std::string>& surfaces = file.mesh.surfaces;
    if (surfaces.size() == 1 && !any_named_) {
      surfaces = {""};
      file.name_surfaces_after_objects();
    } else {
      // Faces without a material take the number after the last.
      std::ranges::replace(surfaces, std::string(), numbered(numbers_.size()));
    }
    file.up = 'y';
    return file;
  }

 private:
  static std::string numbered(std::size_t number) { return fmt::format("material {}", number); }

  std::string surface_of(const Json& primitive) {
    if (!primitive.contains("material")) return "";
    const Json& material = document_.item("materials", primitive["material"]);
    const std::size_t number = numbers_.try_emplace(&material, numbers_.size()).first->second;
    std::string name(trim(material.value("name", "")));
    any_named_ = any_named_ || !name.empty();
    return name.empty() ? numbered(number) : name;
  }

  /// A file without a scene is taken as the nodes that have no parent.
  std::vector<Json> roots() const {
    const Json& root = document_.root();
    std::vector<Json> all;
    if (!member(root, "scenes").empty()) {
      const Json& scene = document_.item("scenes", root.value("scene", 0.0));
      for (const Json& node : member(scene, "nodes")) all.emplace_back(node.get<double>());
      return all;
    }
    std::set<double> children;
    for (const Json& node : member(root, "nodes")) {
      for (const Json& child : member(node, "children")) children.insert(child.get<double>());
    }
    for (std::size_t i = 0; i < member(root, "nodes").size(); ++i) {
      if (!children.contains(static_cast<double>(i))) all.emplace_back(i);
    }
    return all;
  }

  void visit(const Json& index, const Transform& outer, std::uint32_t parent, int depth) {
    const Json& node = document_.item("nodes", index);
    const std::string name = node.value("name", "");
    const std::uint32_t object = instances_.add_object(
        name.empty() ? fmt::format("nodes[{}]", index.get<std::size_t>()) : name, parent, depth);
    const Transform transform = outer * own_transform(node);
    for (const Json& child : member(node, "children")) visit(child, transform, object, depth + 1);
    if (!node.contains("mesh")) return;
    const std::vector<Transform> copies = copies_of(node);
    for (const Json& primitive : member(document_.item("meshes", node["mesh"]), "primitives")) {
      const std::string surface = surface_of(primitive);
      const auto [shape, added] = shapes_.try_emplace(&primitive);
      if (added) shape->second = read_shape(primitive);
      for (const Transform& copy : copies)
        instances_.add(shape->second, transform * copy, surface, object);
    }
  }

  /// Where a node's mesh stands within it: once, unless it is instanced.
  std::vector<Transform> copies_of(const Json& node) {
    const Json& attributes = member(member(member(node, "extensions"), kInstancing), "attributes");
    const auto numbers = [&](const char* name, std::size_t width) {
      const Json& accessor = member(attributes, name);
      return accessor.is_null() ? std::vector<double>() : document_.numbers(accessor, width);
    };
    const auto translations = numbers("TRANSLATION", 3), rotations = numbers("ROTATION", 4),
               scales = numbers("SCALE", 3);
    std::vector<Transform> copies(std::max(
        {translations.size() / 3, rotations.size() / 4, scales.size() / 3, std::size_t{1}}));
    for (std::size_t i = 0; i < copies.size(); ++i) {
      const auto pick = [&](const std::vector<double>& all, const auto& otherwise) {
        return i * otherwise.size() < all.size() ? &all[i * otherwise.size()] : otherwise.data();
      };
      copies[i] = compose(pick(translations, kNoTranslation), pick(rotations, kNoRotation),
                          pick(scales, kNoScale));
    }
    return copies;
  }

  Shape read_shape(const Json& primitive) {
    // The modes below these are points and lines.
    constexpr int kTriangles = 4, kStrip = 5, kFan = 6;
    const int mode = primitive.value("mode", kTriangles);
    const Json& position = member(member(primitive, "attributes"), "POSITION");
    if (mode < kTriangles || position.is_null()) return {};
    if (mode > kFan) throw InputError(fmt::format("a mesh has the unknown mode {}", mode));
    if (const Json& packed = member(member(primitive, "extensions"), kDraco); !packed.is_null())
      return decode_draco(packed);

    const std::vector<Vec3d>& vertices = positions(position);
    std::vector<std::uint32_t> indices, corners;
    if (primitive.contains("indices")) {
      for (const double index : document_.numbers(primitive["indices"], 1))
        indices.push_back(index >= 0 && index < 0x1p32 ? static_cast<std::uint32_t>(index) : ~0U);
    } else {
      indices.resize(vertices.size());
      std::iota(indices.begin(), indices.end(), 0);
    }
    add_triangles(mode == kFan     ? Topology::fan
                  : mode == kStrip ? Topology::strip
                                   : Topology::triangles,
                  indices, corners);
    return make_shape(vertices, std::move(corners));
  }

  const std::vector<Vec3d>& positions(const Json& accessor) {
    const auto [found, added] = positions_.try_emplace(&document_.item("accessors", accessor));
    if (!added) return found->second;
    const std::vector<double> numbers = document_.numbers(accessor, 3);
    vertices_ += numbers.size() / 3;
    if (vertices_ > 3 * kMaxTriangles) throw InputError(too_many_triangles());
    found->second.reserve(numbers.size() / 3);
    for (std::size_t i = 0; i < numbers.size(); i += 3)
      found->second.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
    return found->second;
  }

  Shape decode_draco(const Json& packed) {
    const std::string_view bytes = document_.view(member(packed, "bufferView"));
    draco::DecoderBuffer buffer;
    buffer.Init(bytes.data(), bytes.size());
    const auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
    const draco::PointAttribute* position =
        decoded.ok() ? decoded.value()->GetNamedAttribute(draco::GeometryAttribute::POSITION)
                     : nullptr;
    if (position == nullptr) throw InputError("a mesh that Draco compressed is damaged");
    const draco::Mesh& mesh = *decoded.value();
    std::vector<Vec3d> vertices;
    for (draco::PointIndex i(0); i < mesh.num_points(); ++i) {
      std::array<double, 3> point{};
      position->ConvertValue<double, 3>(position->mapped_index(i), point.data());
      vertices.push_back({point[0], point[1], point[2]});
    }
    std::vector<std::uint32_t> corners;
    for (draco::FaceIndex i(0); i < mesh.num_faces(); ++i) {
      for (const draco::PointIndex& corner : mesh.face(i)) corners.push_back(corner.value());
    }
    return make_shape(vertices, std::move(corners));
  }

  GltfDocument& document_;
  Instances instances_;
  std::map<const Json*, Shape> shapes_;
  std::map<const Json*, std::vector<Vec3d>> positions_;
  /// Materials are numbered as they are first used, a node's children before the node.
  std::map<const Json*, std::size_t> numbers_;
  bool any_named_ = false;
  std::size_t vertices_ = 0;
};

}  // namespace

MeshFile read_gltf(const std::filesystem::path& path) {
  const std::string bytes = read_bytes(path, kMaxMeshBytes);
  try {
    GltfDocument document(bytes, path.parent_path());
    return GltfReader(document).read();
  } catch (const InputError& error) {
    fail(path, error.what());
  } catch (const Json::exception& error) {
    // The library's message starts with its own code, and may end with the file's bytes.
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read")).substr(cause.find("] ") + 2);
    fail(path, fmt::format("it is damaged, cut off or not a glTF file ({})", cause));
  }
}

}  // namespace echofield::io
