#include "io/mesh/ply.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>

#include "io/mesh/little_endian.hpp"
#include "io/text/faults.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

constexpr std::size_t kMaxHeaderBytes = 1 << 20;
constexpr std::size_t kMaxCount = 3 * kMaxTriangles;

struct Type {
  std::string_view name, sized_name;
  int bytes;
  double (*read)(const char*);
};
constexpr Type kTypes[] = {{"char", "int8", 1, little_endian<std::int8_t, double>},
                           {"uchar", "uint8", 1, little_endian<std::uint8_t, double>},
                           {"short", "int16", 2, little_endian<std::int16_t, double>},
                           {"ushort", "uint16", 2, little_endian<std::uint16_t, double>},
                           {"int", "int32", 4, little_endian<std::int32_t, double>},
                           {"uint", "uint32", 4, little_endian<std::uint32_t, double>},
                           {"long", "int64", 8, little_endian<std::int64_t, double>},
                           {"ulong", "uint64", 8, little_endian<std::uint64_t, double>},
                           {"float", "float32", 4, little_endian<float, double>},
                           {"double", "float64", 8, little_endian<double, double>}};

struct Property {
  std::string name;
  Type type;
  std::optional<Type> count_type;  ///< of a list
};

struct Element {
  std::string name;
  std::size_t count = 0;
  std::vector<Property> properties;
};

class PlyReader {
 public:
  explicit PlyReader(const std::filesystem::path& path)
      : name_(path.string()), file_(path, std::ios::binary) {
    if (!file_) fail(std::strerror(errno));
  }

  MeshFile read() {
    mesh_.surfaces = {""};
    for (const Element& element : read_header()) {
      element_ = &element;
      for (item_ = 0; item_ < element.count && !element.properties.empty(); ++item_) read_item();
    }
    element_ = nullptr;
    if (mesh_.vertices.size() != vertex_count_) fail("its header must have one list of vertices");
    if (is_text_ && file_ >> word_ && parse_number(word_))
      fail("it holds more than its header counts");
    for (std::span<const std::uint32_t> rest = early_faces_; !rest.empty();
         rest = rest.subspan(1 + rest[0])) {
      indices_.assign(rest.begin() + 1, rest.begin() + 1 + rest[0]);
      add_face();
    }
    if (!has_faces_) fail("it has no face: it is a point cloud, which must first be made a mesh");
    if (mesh_.triangles.empty()) fail("it has no face with an area");
    return std::move(result_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    const std::string place = element_ ? fmt::format("{} {}: ", element_->name, item_) : "";
    io::fail(name_, place + std::string(cause));
  }

  Type type_named(const std::string& word) const {
    for (const Type& type : kTypes) {
      if (word == type.name || word == type.sized_name) return type;
    }
    fail(fmt::format("its header has the unknown type {}", quote(word)));
  }

  Property read_property(std::istream& words) const {
    std::string word;
    words >> word;
    std::optional<Type> count_type;
    if (word == "list") {
      words >> word;
      count_type = type_named(word);
      words >> word;
    }
    Property property{"", type_named(word), count_type};
    words >> property.name;
    return property;
  }

  /// In lower case. The first line tells how lines end, since binary data may start with "\n".
  std::optional<std::string> header_line() {
    std::string line;
    for (char c = 0; ++header_bytes_ < kMaxHeaderBytes && file_.get(c); line += c) {
      if (line_end_ == 0 && (c == '\n' || (c == '\r' && file_.peek() != '\n'))) line_end_ = c;
      if (line_end_ != 0 && c == line_end_) return lower_case(line);
    }
    return std::nullopt;
  }

  std::vector<Element> read_header() {
    std::vector<Element> elements;
    std::string first = header_line().value_or("");
    if (first.starts_with(kByteOrderMark)) first.erase(0, kByteOrderMark.size());
    if (first.find('\0') != first.npos) fail("it is not a PLY file, or its text is not UTF-8");
    if (!trim(first).starts_with("ply")) fail("it is not a PLY file");
    while (const auto line = header_line()) {
      std::istringstream words(*line);
      std::string keyword;
      words >> keyword;
      if (keyword == "format") {
        words >> format_;
      } else if (keyword == "element") {
        Element& element = elements.emplace_back();
        if (!(words >> element.name >> element.count) || element.count > kMaxCount) {
          fail(fmt::format("the count of {} is not a number up to {}", quote(element.name),
                           kMaxCount));
        }
        if (element.name == "vertex") vertex_count_ = element.count;
        if (element.name == "face" && element.count > kMaxTriangles) fail(too_many_triangles());
      } else if (keyword == "property" && !elements.empty()) {
        elements.back().properties.push_back(read_property(words));
      } else if (keyword == "end_header") {
        is_text_ = format_ == "ascii";
        is_big_endian_ = format_ == "binary_big_endian";
        if (is_text_ || is_big_endian_ || format_ == "binary_little_endian") return elements;
        fail(fmt::format("its format {} is not one of PLY's", quote(format_)));
      }
    }
    fail("its header has no end (is the file cut off?)");
  }

  double value(const Type& type) {
    if (is_text_) {
      if (!(file_ >> word_)) fail("the file is cut off");
      return parse_number(word_).value_or(NAN);
    }
    std::array<char, 8> bytes{};
    if (file_.rdbuf()->sgetn(bytes.data(), type.bytes) != type.bytes) fail("the file is cut off");
    if (is_big_endian_)
      std::reverse(bytes.begin(), bytes.begin() + std::min<std::size_t>(type.bytes, bytes.size()));
    return type.read(bytes.data());
  }

  std::uint32_t number_below(double number, std::size_t limit, const char* what) const {
    if (!(number >= 0 && number < static_cast<double>(limit) && number == std::floor(number))) {
      fail(fmt::format("{} is {}; it must be a whole number below {}", what, number, limit));
    }
    return static_cast<std::uint32_t>(number);
  }

  void read_item() {
    Vec3d point{NAN, NAN, NAN};
    for (const auto& [name, type, count_type] : element_->properties) {
      if (!count_type) {
        const double number = value(type);
        if (name == "x") point.x = number;
        if (name == "y") point.y = number;
        if (name == "z") point.z = number;
        continue;
      }
      const bool is_corners = name == "vertex_indices" || name == "vertex_index";
      const bool is_face = is_corners && element_->name == "face";
      const std::uint32_t count = number_below(
          value(*count_type), (is_face ? kMaxFaceCorners : kMaxCount) + 1, "a list's length");
      if (is_face) {
        read_face(type, count);
      } else if (is_corners && element_->name == "tristrips") {
        read_strips(type, count);
      } else {
        for (std::uint32_t i = 0; i < count; ++i) value(type);
      }
    }
    if (element_->name != "vertex") return;
    if (!(norm(point) < kMaxCoordinate)) fail("it needs finite numbers for x, y and z");
    mesh_.vertices.push_back(point);
  }

  void read_face(const Type& type, std::uint32_t count) {
    indices_.clear();
    for (std::uint32_t i = 0; i < count; ++i) {
      indices_.push_back(number_below(value(type), vertex_count_, "a vertex's number"));
    }
    add_face();
  }

  /// One list holds any number of strips, with -1 between them.
  void read_strips(const Type& type, std::uint32_t count) {
    std::array<std::uint32_t, 2> last{};
    for (std::uint32_t i = 0, length = 0; i < count; ++i) {
      const double number = value(type);
      length = number == -1 ? 0 : length + 1;
      if (length == 0) continue;
      const std::uint32_t vertex = number_below(number, vertex_count_, "a vertex's number");
      if (length >= 3) {
        indices_ = {last[1 - length % 2], last[length % 2], vertex};
        add_face();
      }
      last = {last[1], vertex};
    }
  }

  void add_face() {
    has_faces_ = true;
    if (mesh_.vertices.size() < vertex_count_) {
      early_faces_.push_back(indices_.size());
      early_faces_.insert(early_faces_.end(), indices_.begin(), indices_.end());
      return;
    }
    // Scans hold a few twisted faces, which are no fault.
    result_.add_face(indices_, 0, 0);
    if (mesh_.triangles.size() > kMaxTriangles) fail(too_many_triangles());
  }

  std::string name_;
  std::ifstream file_;
  std::size_t header_bytes_ = 0;
  char line_end_ = 0;
  std::size_t vertex_count_ = 0;
  bool has_faces_ = false;
  /// Those that come before the vertices: each one's count of corners, and then its corners.
  std::vector<std::uint32_t> early_faces_;
  std::string format_;
  bool is_text_ = false;
  bool is_big_endian_ = false;
  const Element* element_ = nullptr;
  std::size_t item_ = 0;
  std::string word_;
  std::vector<std::uint32_t> indices_;
  MeshFile result_;
  sim::Mesh& mesh_ = result_.mesh;
};

}  // namespace

MeshFile read_ply(const std::filesystem::path& path) { return PlyReader(path).read(); }

}  // namespace echofield::io
