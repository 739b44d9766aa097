#include "io/mesh/obj.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "io/staging/output_file.hpp"
#include "io/text/faults.hpp"
#include "io/text/text.hpp"
#include "io/text/units.hpp"
#include "sim/core/error.hpp"
#include "sim/geometry/openings.hpp"

namespace echofield::io {
namespace {

constexpr std::size_t kMaxObjBytes = std::size_t{2} << 30;

/// Past this many, a file's groups are numbered pieces and no surfaces.
constexpr std::size_t kMostGroupsAsSurfaces = 10'000;

/// Removes the first word from the statement; empty at its end, or at a comment.
std::string_view take_obj_word(std::string_view& text) {
  const std::string_view word = take_word(text);
  const std::size_t comment = word.find('#');
  if (comment != word.npos) text = {};
  return word.substr(0, comment);
}

class ObjReader {
 public:
  explicit ObjReader(std::string name) : name_(std::move(name)) {}

  MeshFile read(std::string_view text) {
    const bool last_line_ended = text.ends_with('\n');
    check_face_count(text);
    std::string statement;
    while (!text.empty()) {
      const std::size_t length = std::min(text.find('\n'), text.size());
      statement += trim(text.substr(0, length));
      text.remove_prefix(std::min(length + 1, text.size()));
      ++line_;
      if (statement.ends_with('\\') && !statement.starts_with('#')) {
        if (text.empty()) fail("the line is continued, but the file is cut off");
        statement.back() = ' ';
        continue;
      }
      read_statement(statement);
      statement.clear();
    }
    if (mesh_.triangles.empty()) {
      fail("the file ends without a face that has an area (is it cut off, or not an OBJ file?)");
    }
    if (ends_abruptly(last_line_ended) && sim::has_opening(mesh_)) {
      fail("the file is cut off: it ends before a face is complete, and the room is open");
    }
    if (mesh_.surfaces == std::vector<std::string>{""} &&
        file_.objects.size() <= kMostGroupsAsSurfaces)
      file_.name_surfaces_after_objects();
    return std::move(file_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", name_, line_, cause));
  }

  /// Far quicker than reading them.
  void check_face_count(std::string_view text) const {
    if (text.size() < 8 * kMaxTriangles) return;
    std::size_t faces = 0;
    for (std::size_t at = 0; (at = text.find("\nf ", at + 1)) != text.npos;) {
      if (++faces > kMaxTriangles) io::fail(name_, too_many_triangles());
    }
  }

  /// OBJ has no end mark, and a room may be open on purpose; these signs tell a cut-off file.
  bool ends_abruptly(bool last_line_ended) const {
    if (last_line_ended) return last_keyword_.starts_with('v');
    return last_keyword_ != "f" || indices_.size() < corners_before_ ||
           vertices_used_ < mesh_.vertices.size();
  }

  void read_statement(std::string_view rest) {
    const std::string keyword = lower_case(take_obj_word(rest));
    if (!keyword.empty() && keyword != last_keyword_) last_keyword_ = keyword;
    if (keyword == "v") {
      read_vertex(rest);
    } else if (keyword == "f") {
      read_face(rest);
    } else if (keyword == "usemtl") {
      // Some exporters name materials like "Material #25".
      surface_ = trim(rest.substr(0, rest.find(" # ")));
      surface_number_.reset();
    } else if (keyword == "o" || keyword == "g") {
      file_.objects.push_back({std::string(trim(rest)), keyword == "g" ? object_ : 0});
      if (keyword == "o") object_ = file_.objects.size() - 1;
    } else if (keyword == "surf") {
      fail("free-form surfaces are not read; export the room as polygons");
    }
  }

  void read_vertex(std::string_view rest) {
    const auto coordinate = [&] {
      const std::string_view word = take_obj_word(rest);
      if (word.empty()) fail("the vertex has fewer than three coordinates (is the file cut off?)");
      const auto value = parse_number(word);
      if (!value || std::abs(*value) > kMaxCoordinate) {
        fail(fmt::format("the coordinate {} is not a finite number{}", quote(word),
                         word.find(',') != word.npos ? " (OBJ files have decimal points)" : ""));
      }
      return *value;
    };
    if (mesh_.vertices.size() == 3 * kMaxTriangles) {
      fail(fmt::format("there are more than {} vertices, the limit", 3 * kMaxTriangles));
    }
    mesh_.vertices.push_back({coordinate(), coordinate(), coordinate()});
  }

  /// Of v, v/vt, v//vn or v/vt/vn; negative numbers count back from the latest vertex.
  std::uint32_t vertex_index(std::string_view word) const {
    const std::string_view digits = word.substr(0, word.find('/'));
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc{} || end != digits.data() + digits.size()) {
      fail(fmt::format("the face's corner {} is not a vertex number", quote(word)));
    }
    const std::int64_t count = std::ssize(mesh_.vertices);
    if (number == 0 || number > count || number < -count) {
      fail(fmt::format("the face uses vertex {}, but {} come before it, counted from 1", number,
                       count));
    }
    return static_cast<std::uint32_t>(number > 0 ? number - 1 : count + number);
  }

  void read_face(std::string_view rest) {
    corners_before_ = indices_.size();
    indices_.clear();
    for (auto word = take_obj_word(rest); !word.empty(); word = take_obj_word(rest)) {
      if (indices_.size() == kMaxFaceCorners) {
        fail(fmt::format("the face has more than {} corners, the limit", kMaxFaceCorners));
      }
      indices_.push_back(vertex_index(word));
      vertices_used_ = std::max<std::size_t>(vertices_used_, indices_.back() + 1);
    }
    if (indices_.size() < 3) fail("the face has fewer than three corners (is the file cut off?)");
    if (!surface_number_) {
      const auto [surface, added] = surfaces_.try_emplace(surface_, mesh_.surfaces.size());
      if (added) mesh_.surfaces.push_back(surface_);
      surface_number_ = surface->second;
    }
    if (!file_.add_face(indices_, *surface_number_, file_.objects.size() - 1))
      fail("the face's edges cross each other");
    if (mesh_.triangles.size() > kMaxTriangles) fail(too_many_triangles());
  }

  std::string name_;
  std::size_t line_ = 0;
  MeshFile file_;
  sim::Mesh& mesh_ = file_.mesh;
  std::uint32_t object_ = 0;  ///< the latest that is no group
  std::string surface_;
  std::optional<std::uint32_t> surface_number_;
  std::map<std::string, std::uint32_t> surfaces_;
  std::string last_keyword_;
  std::size_t corners_before_ = 0;  ///< of the face before the latest
  std::size_t vertices_used_ = 0;   ///< up to the last that a face has
  std::vector<std::uint32_t> indices_;
};

}  // namespace

MeshFile read_obj(const std::filesystem::path& path) {
  return ObjReader(path.string()).read(read_lines(path, kMaxObjBytes));
}

std::string noted_obj_units(const std::filesystem::path& path) {
  constexpr std::string_view kNote = "# File units =";
  if (std::error_code ignored; !is_regular_file(path, ignored)) return "";
  const std::string start = read_start(path, 1024);
  const std::size_t at = start.find(kNote);
  if (at == start.npos) return "";
  std::string_view rest = std::string_view(start).substr(at + kNote.size());
  const Unit* unit = find_unit(lower_case(take_word(rest)));
  return unit != nullptr && unit->quantity == Quantity::length ? std::string(unit->symbol) : "";
}

void write_obj(const std::filesystem::path& path, const sim::Mesh& mesh) {
  OutputFile file(path);
  for (const auto& [x, y, z] : mesh.vertices) file.print("v {} {} {}\n", x, y, z);
  std::string_view current;
  for (const auto& [corners, surface] : mesh.triangles) {
    if (std::exchange(current, mesh.surfaces[surface]) != mesh.surfaces[surface]) {
      std::string name = mesh.surfaces[surface];
      std::ranges::replace_if(
          name, [](unsigned char c) { return c < ' ' || c == '\\'; }, '_');
      file.print("usemtl {}\n", name);
    }
    file.print("f {} {} {}\n", corners[0] + 1, corners[1] + 1, corners[2] + 1);
  }
  file.close();
}

}  // namespace echofield::io
