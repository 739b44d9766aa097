#include "io/mesh/collada.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <pugixml.hpp>
#include <unordered_map>

#include "io/mesh/instances.hpp"
#include "io/text/faults.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"
#include "sim/geometry/polygon.hpp"

namespace echofield::io {
namespace {

using Xml = pugi::xml_node;

bool is_tag(Xml element, std::string_view name) { return element.name() == name; }

template <class Number>
std::vector<Number> numbers_in(Xml element) {
  std::vector<Number> numbers;
  // A comment may split the text.
  for (const Xml piece : element.children()) {
    // Some exporters write the decimal commas of their locale. Only spaces part numbers here.
    std::string with_points = piece.value();
    std::ranges::replace(with_points, ',', '.');
    std::string_view text = with_points;
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
      const auto [end, error] = std::from_chars(word.data() + (word[0] == '+' ? 1 : 0),
                                                word.data() + word.size(), numbers.emplace_back());
      if (error != std::errc{} || end != word.data() + word.size()) {
        throw InputError(fmt::format("<{}> holds {}, which is not a number that it can have",
                                     element.name(), quote(word)));
      }
    }
  }
  return numbers;
}

std::string name_of(Xml element) {
  const std::string_view name = trim(element.attribute("name").value());
  return std::string(name.empty() ? element.attribute("id").value() : name);
}

/// The unit and the up axis that hold in an element: each is that of the nearest <asset> with one.
struct Asset {
  double metres = 0;
  char up = 0;

  explicit Asset(Xml element) {
    for (; element; element = element.parent()) {
      // Within the file it must come first, which spares a search through long lists.
      const Xml asset = is_tag(element, "COLLADA") ? element.child("asset") : element.first_child();
      if (is_tag(asset, "asset")) take(asset);
    }
    if (metres == 0) metres = 1;
    if (up == 0) up = 'y';
  }

  /// From these coordinates to metres with z up, and back.
  Transform to_world() const { return rotation(false) * Transform::scale(Vec3d{1, 1, 1} * metres); }
  Transform from_world() const {
    return Transform::scale(Vec3d{1, 1, 1} * (1 / metres)) * rotation(true);
  }
  Transform to(const Asset& other) const {
    return *this == other ? Transform{} : other.from_world() * to_world();
  }
  bool operator==(const Asset&) const = default;

 private:
  void take(Xml asset) {
    if (const Xml unit = asset.child("unit"); unit && metres == 0) {
      std::string digits(trim(unit.attribute("meter").as_string("1")));
      std::ranges::replace(digits, ',', '.');
      metres = parse_number(digits).value_or(0);
      if (!(metres > 0)) throw InputError(fmt::format("its unit {} is no length", quote(digits)));
    }
    const std::string axis = lower_case(trim(asset.child_value("up_axis")));
    if (axis.empty() || up != 0) return;
    if (axis != "x_up" && axis != "y_up" && axis != "z_up")
      throw InputError(fmt::format("its up axis {} is not X_UP, Y_UP or Z_UP", quote(axis)));
    up = axis[0];
  }

  Transform rotation(bool back) const {
    if (up == 'z') return {};
    return up == 'y' ? Transform::rotation({1, 0, 0}, back ? -1 : 1)
                     : Transform::rotation({1, -1, 1}, back ? -1 : 1);
  }
};

/// The identity for a child of a node that is no transform.
Transform transform_of(Xml element) {
  const auto numbers = [&](std::size_t count) {
    std::vector<double> all = numbers_in<double>(element);
    if (all.size() != count)
      throw InputError(fmt::format("<{}> must hold {} numbers", element.name(), count));
    return all;
  };
  if (is_tag(element, "matrix")) {
    const auto m = numbers(16);
    return {{{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}}, {m[3], m[7], m[11]}};
  }
  if (is_tag(element, "translate") || is_tag(element, "scale")) {
    const auto v = numbers(3);
    return (is_tag(element, "scale") ? Transform::scale
                                     : Transform::translation)({v[0], v[1], v[2]});
  }
  if (is_tag(element, "rotate")) {
    const auto v = numbers(4);
    const Vec3d axis{v[0], v[1], v[2]};
    const double half = v[3] * kPi / 360;
    return Transform::rotation(axis * std::sin(half), norm(axis) * std::cos(half));
  }
  if (is_tag(element, "lookat")) {
    const auto v = numbers(9);
    const Vec3d eye{v[0], v[1], v[2]}, back = normalized(eye - Vec3d{v[3], v[4], v[5]});
    const Vec3d right = normalized(cross(Vec3d{v[6], v[7], v[8]}, back));
    return {{right, cross(back, right), back}, eye};
  }
  if (is_tag(element, "skew")) throw InputError("<skew> is not read; export matrices");
  return {};
}

void add_polygon(std::span<const Vec3d> vertices, std::span<const std::uint32_t> indices,
                 std::vector<std::uint32_t>& corners) {
  if (indices.size() > kMaxFaceCorners)
    throw InputError(fmt::format("a face has more than {} corners, the limit", kMaxFaceCorners));
  check_corners(indices, vertices.size());
  std::vector<Vec3d> points;
  for (const std::uint32_t index : indices) points.push_back(vertices[index]);
  const auto triangles = indices.size() > 3 ? sim::triangulate(points) : std::nullopt;
  if (!triangles) return add_triangles(Topology::fan, indices, corners);
  for (const auto& [a, b, c] : *triangles)
    corners.insert(corners.end(), {indices[a], indices[b], indices[c]});
}

class ColladaReader {
 public:
  explicit ColladaReader(Xml root) : root_(root), whole_(root) {
    root.find_node([&](Xml element) {
      if (const pugi::xml_attribute id = element.attribute("id"))
        by_id_.emplace(id.value(), element);
      return false;
    });
  }

  MeshFile read() && {
    const Xml chosen = root_.child("scene").child("instance_visual_scene");
    const Xml scene = chosen ? referred(chosen, "url", "visual_scene")
                             : root_.child("library_visual_scenes").child("visual_scene");
    visit(scene, {}, 0, 0);
    MeshFile file = std::move(instances_).build();
    if (file.mesh.surfaces == std::vector<std::string>{""}) file.name_surfaces_after_objects();
    file.metres_per_unit = whole_.metres;
    file.up = whole_.up;
    return file;
  }

 private:
  /// Exporters do give one id to elements of different kinds.
  Xml find(std::string_view url, std::string_view tag) const {
    const auto [first, end] = by_id_.equal_range(url.substr(url.starts_with('#') ? 1 : 0));
    const auto found =
        std::find_if(first, end, [&](const auto& entry) { return is_tag(entry.second, tag); });
    return found == end ? Xml() : found->second;
  }

  Xml referred(Xml from, const char* attribute, std::string_view tag) const {
    const std::string_view url = from.attribute(attribute).value();
    if (const Xml found = find(url, tag)) return found;
    throw InputError(fmt::format("the <{}> {} is not in the file", tag, quote(url)));
  }

  void visit(Xml node, const Transform& outer, std::uint32_t parent, int depth) {
    const std::uint32_t object = instances_.add_object(name_of(node), parent, depth);
    Transform own;
    for (const Xml child : node.children()) own = own * transform_of(child);
    const Asset asset(node);
    const Transform transform = outer * asset.to(whole_) * own * whole_.to(asset);
    for (const Xml child : node.children()) {
      if (is_tag(child, "node")) {
        visit(child, transform, object, depth + 1);
      } else if (is_tag(child, "instance_node")) {
        visit(referred(child, "url", "node"), transform, object, depth + 1);
      } else if (is_tag(child, "instance_geometry")) {
        place(referred(child, "url", "geometry"), child, transform, object);
      } else if (is_tag(child, "instance_controller")) {
        place(geometry_of(referred(child, "url", "controller")), child, transform, object);
      }
    }
  }

  /// A skin, or a morph, is taken at rest. A skin may be that of a morph.
  Xml geometry_of(Xml controller) const {
    const auto deformer = [](Xml of) { return of.child(of.child("skin") ? "skin" : "morph"); };
    const Xml inner = find(deformer(controller).attribute("source").value(), "controller");
    return referred(deformer(inner ? inner : controller), "source", "geometry");
  }

  void place(Xml geometry, Xml instance, const Transform& transform, std::uint32_t object) {
    std::map<std::string_view, std::string> bound;
    for (const Xml binding : instance.child("bind_material").child("technique_common")) {
      bound[binding.attribute("symbol").value()] =
          name_of(find(binding.attribute("target").value(), "material"));
    }
    for (const Xml faces : geometry.child("mesh").children()) {
      constexpr std::array kFaces{"triangles", "polylist", "polygons", "tristrips", "trifans"};
      if (std::ranges::count(kFaces, std::string_view(faces.name())) == 0) continue;
      const auto [shape, added] = shapes_.try_emplace(faces);
      if (added) shape->second = read_shape(faces);
      // Some exporters bind nothing, and name the material itself.
      const std::string_view symbol = faces.attribute("material").value();
      const auto found = bound.find(symbol);
      instances_.add(shape->second, transform,
                     found != bound.end() ? found->second : name_of(find(symbol, "material")),
                     object);
    }
  }

  Shape read_shape(Xml faces) {
    if (faces.child("ph"))
      throw InputError("it has a polygon with holes; export it with all faces triangulated");
    if (!faces.child("p")) return {};
    std::size_t stride = 1;
    for (const Xml input : faces.children("input"))
      stride = std::max(stride, std::size_t{input.attribute("offset").as_uint()} + 1);
    const Xml input = faces.find_child_by_attribute("input", "semantic", "VERTEX");
    const std::size_t offset = input.attribute("offset").as_uint();
    const Xml list = faces.parent().child("vertices");
    const std::vector<Vec3d>& vertices = positions(referred(
        list.find_child_by_attribute("input", "semantic", "POSITION"), "source", "source"));

    std::vector<std::uint32_t> corners, indices;
    for (const Xml p : faces.children("p")) {
      const auto all = numbers_in<std::int64_t>(p);
      if (all.size() % stride != 0) throw InputError("a list of faces ends within a corner");
      indices.clear();
      for (std::size_t i = offset; i < all.size(); i += stride)
        indices.push_back(std::min<std::uint64_t>(all[i], ~0U));
      if (is_tag(faces, "polylist")) {
        std::span<const std::uint32_t> rest = indices;
        for (const std::uint32_t count : numbers_in<std::uint32_t>(faces.child("vcount"))) {
          if (count > rest.size()) throw InputError("a list of polygons ends early");
          add_polygon(vertices, rest.first(count), corners);
          rest = rest.subspan(count);
        }
        if (!rest.empty()) throw InputError("a list of polygons holds more than it counts");
      } else if (is_tag(faces, "polygons")) {
        add_polygon(vertices, indices, corners);
      } else {
        add_triangles(is_tag(faces, "tristrips") ? Topology::strip
                      : is_tag(faces, "trifans") ? Topology::fan
                                                 : Topology::triangles,
                      indices, corners);
      }
    }
    return make_shape(vertices, std::move(corners));
  }

  const std::vector<Vec3d>& positions(Xml source) {
    const auto [found, added] = positions_.try_emplace(source);
    if (!added) return found->second;
    const auto numbers = numbers_in<double>(source.child("float_array"));
    const Xml accessor = source.child("technique_common").child("accessor");
    const std::size_t stride = std::max(accessor.attribute("stride").as_uint(3), 3U);
    const Transform to_whole = Asset(source).to(whole_);
    for (std::size_t i = accessor.attribute("offset").as_uint(); i + 3 <= numbers.size();
         i += stride)
      found->second.push_back(to_whole({numbers[i], numbers[i + 1], numbers[i + 2]}));
    return found->second;
  }

  Xml root_;
  Asset whole_;
  std::unordered_multimap<std::string_view, Xml> by_id_;
  std::map<Xml, std::vector<Vec3d>> positions_;
  std::map<Xml, Shape> shapes_;
  Instances instances_;
};

}  // namespace

MeshFile read_collada(const std::filesystem::path& path) {
  std::string bytes = read_bytes(path, kMaxMeshBytes);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer_inplace(bytes.data(), bytes.size());
  return naming_place(path, [&] {
    if (!parsed) {
      throw InputError(fmt::format("it is damaged, cut off or not a COLLADA file ({}, at byte {})",
                                   parsed.description(), parsed.offset));
    }
    if (!document.child("COLLADA")) throw InputError("it is not a COLLADA file");
    return ColladaReader(document.child("COLLADA")).read();
  });
}

}  // namespace echofield::io
