#include "io/mesh/stl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/mesh/little_endian.hpp"
#include "io/text/faults.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

constexpr std::size_t kStlHeaderBytes = 84, kFacetBytes = 50;

bool is_keyword(std::string_view word, std::string_view keyword) {
  return std::ranges::equal(word, keyword, [](char a, char b) { return (a | 0x20) == b; });
}

class StlReader {
 public:
  explicit StlReader(const std::filesystem::path& path)
      : name_(path.string()), bytes_(read_bytes(path, kMaxMeshBytes)) {}

  MeshFile read() && {
    file_.mesh.surfaces = {""};
    std::string_view text = bytes_;
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
      fail("it is not UTF-8 text; save it as UTF-8");
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    // A binary file's header may start with "solid" too, but the high byte of its count is no text.
    std::string_view words = text;
    const bool counted = bytes_.size() >= kStlHeaderBytes &&
                         static_cast<unsigned char>(bytes_[kStlHeaderBytes - 1]) < '\t';
    if (!counted && is_keyword(take_word(words).substr(0, 5), "solid")) {
      read_words(text);
    } else {
      read_facets();
    }
    if (file_.mesh.triangles.empty()) fail("it has no face with an area");
    file_.name_surfaces_after_objects();
    // A lone solid's name serves nothing, so its encoding does not matter.
    if (file_.objects.size() == 2) file_.objects[1].name.clear();
    return std::move(file_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const { io::fail(name_, cause); }
  [[noreturn]] void fail_at(std::string_view word, std::string_view cause) const {
    throw InputError(
        fmt::format("{}:{}: {}", name_, 1 + std::count(bytes_.data(), word.data(), '\n'), cause));
  }

  void add_corner(Vec3d corner) {
    if (!(norm(corner) < kMaxCoordinate)) fail("a vertex is not at a finite place");
    if (corners_.size() == kMaxFaceCorners)
      fail(fmt::format("a face has more than {} corners, the limit", kMaxFaceCorners));
    corners_.push_back(file_.mesh.vertices.size());
    file_.mesh.vertices.push_back(corner);
  }

  void end_facet() {
    file_.add_face(corners_, 0, file_.objects.size() - 1);
    corners_.clear();
    if (file_.mesh.triangles.size() > kMaxTriangles) fail(too_many_triangles());
  }

  void read_facets() {
    if (bytes_.empty()) fail("the file is empty");
    if (bytes_.size() < kStlHeaderBytes) fail("it is cut off, or is not an STL file");
    const std::size_t held = (bytes_.size() - kStlHeaderBytes) / kFacetBytes;
    std::size_t count = little_endian<std::uint32_t>(&bytes_[kStlHeaderBytes - 4]);
    // Programs that write to a stream cannot go back to fill in the count.
    if (count == 0) count = held;
    if (count > held) {
      fail(fmt::format("it is cut off, or is not an STL file: it counts {} triangles and holds {}",
                       count, held));
    }
    if (count > kMaxTriangles) fail(too_many_triangles());
    const std::string_view padding(" \r\n\x1A\0", 5);
    if (count < held &&
        bytes_.find_first_not_of(padding, kStlHeaderBytes + count * kFacetBytes) != bytes_.npos)
      fail(fmt::format("it is damaged: it counts {} triangles and holds {}", count, held));
    file_.mesh.vertices.reserve(3 * count);
    for (std::size_t facet = 0; facet < count; ++facet) {
      const auto number = [&](int index) {
        return little_endian<float>(&bytes_[kStlHeaderBytes + facet * kFacetBytes + 4 * index]);
      };
      // The normal comes first.
      for (const int x : {3, 6, 9}) add_corner({number(x), number(x + 1), number(x + 2)});
      end_facet();
    }
  }

  double take_coordinate(std::string_view& text) const {
    const std::string_view word = take_word(text);
    if (const auto value = parse_number(word)) return *value;
    if (text.empty()) fail_at(word, "the file is cut off");
    fail_at(word,
            fmt::format("the coordinate {} is not a finite number{}", quote(word),
                        word.find(',') != word.npos ? " (STL files have decimal points)" : ""));
  }

  static std::string take_name(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    return std::string(trim(line));
  }

  void read_words(std::string_view text) {
    bool in_solid = false;
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
      if (is_keyword(word, "vertex")) {
        add_corner({take_coordinate(text), take_coordinate(text), take_coordinate(text)});
      } else if (is_keyword(word, "endloop") || is_keyword(word, "endfacet")) {
        if (!corners_.empty() && corners_.size() < 3)
          fail_at(word, "the facet has fewer than three corners");
        end_facet();
      } else if (is_keyword(word, "facet") && (!in_solid || !corners_.empty())) {
        fail_at(word,
                in_solid ? "the facet before this one has no end" : "the facet is in no solid");
      } else if (is_keyword(word, "solid")) {
        file_.objects.push_back({take_name(text), 0});
        in_solid = true;
      } else if (is_keyword(word, "endsolid")) {
        take_name(text);
        in_solid = false;
      }
    }
    if (in_solid || !corners_.empty()) fail("the file is cut off: it does not end with endsolid");
  }

  std::string name_;
  std::string bytes_;
  MeshFile file_;
  std::vector<std::uint32_t> corners_;
};

}  // namespace

MeshFile read_stl(const std::filesystem::path& path) { return StlReader(path).read(); }

}  // namespace echofield::io
