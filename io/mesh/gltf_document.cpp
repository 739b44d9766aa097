#include "io/mesh/gltf_document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "io/mesh/little_endian.hpp"
#include "io/mesh/mesh_file.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

using Json = nlohmann::json;

struct ComponentType {
  std::size_t code, bytes;
  double (*read)(const char*);
  double full_scale;  ///< what stands for 1 in a normalized accessor
};

template <class Number>
constexpr ComponentType component(std::size_t code) {
  return {code, sizeof(Number), little_endian<Number, double>,
          std::is_integral_v<Number> ? static_cast<double>(std::numeric_limits<Number>::max()) : 1};
}

std::size_t whole(const Json& number) {
  const double value = number.is_null() ? 0 : number.get<double>();
  if (value < 0 || value > 0x1p40 || value != std::floor(value))
    throw InputError(fmt::format("{} is not a count or an index", value));
  return static_cast<std::size_t>(value);
}

const ComponentType& component_type(const Json& code) {
  static constexpr std::array kAll{component<std::int8_t>(5120),   component<std::uint8_t>(5121),
                                   component<std::int16_t>(5122),  component<std::uint16_t>(5123),
                                   component<std::uint32_t>(5125), component<float>(5126)};
  const auto* found = std::ranges::find(kAll, whole(code), &ComponentType::code);
  if (found == kAll.end()) throw InputError("an accessor has an unknown type of number");
  return *found;
}

std::string_view part_of(std::string_view bytes, std::size_t offset, std::size_t length) {
  if (offset + length > bytes.size()) throw InputError("it is cut off, or its lengths are wrong");
  return bytes.substr(offset, length);
}

/// RFC 4648. Boost's iterators take several times as long as all the rest of reading.
std::string decode_base64(std::string_view text) {
  static constexpr auto kValues = [] {
    constexpr std::string_view kDigits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<std::int8_t, 256> values{};
    values.fill(-1);
    for (std::int8_t i = 0; i < 64; ++i) values[kDigits[i]] = i;
    return values;
  }();
  text = text.substr(0, text.find('='));
  std::string bytes(text.size() * 6 / 8, '\0');
  char* next = bytes.data();
  std::uint32_t bits = 0, count = 0;
  for (const unsigned char digit : text) {
    if (kValues[digit] < 0) throw InputError("an embedded buffer is not base64");
    bits = bits << 6 | kValues[digit];
    if (count += 6; count >= 8) *next++ = static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

/// "my%20room.bin" names the file "my room.bin" (RFC 3986).
std::string decode_percents(std::string_view uri) {
  std::string name;
  for (std::size_t i = 0; i < uri.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = uri.data() + i + 1;
    const bool escaped = uri[i] == '%' && i + 2 < uri.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    name += escaped ? static_cast<char>(byte) : uri[i];
    if (escaped) i += 2;
  }
  return name;
}

}  // namespace

const Json& member(const Json& object, const char* name) {
  static const Json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

GltfDocument::GltfDocument(std::string_view bytes, std::filesystem::path folder)
    : folder_(std::move(folder)) {
  root_ = Json::parse(bytes.starts_with("glTF") ? split_glb(bytes) : bytes);
  const Json& version = member(member(root_, "asset"), "version");
  if (!version.is_string() || !version.get<std::string>().starts_with('2'))
    throw InputError("it is not a file of glTF 2");
}

std::string_view GltfDocument::split_glb(std::string_view bytes) {
  const auto word = [&](std::size_t offset) {
    return little_endian<std::uint32_t>(part_of(bytes, offset, 4).data());
  };
  if (word(4) != 2) throw InputError("it is not a file of glTF 2");
  bytes = part_of(bytes, 0, word(8));
  const std::string_view text = part_of(bytes, 20, word(12));
  if (const std::size_t next = 20 + text.size(); next + 8 <= bytes.size())
    glb_buffer_ = part_of(bytes, next + 8, word(next));
  return text;
}

const Json& GltfDocument::item(const char* list, const Json& index) const {
  const Json& items = member(root_, list);
  if (index.is_null() || whole(index) >= items.size())
    throw InputError(fmt::format("it refers to one of its {} that is not there", list));
  return items.at(whole(index));
}

std::string_view GltfDocument::buffer(const Json& index) {
  const Json& uri = member(item("buffers", index), "uri");
  if (uri.is_null()) return glb_buffer_;
  const auto [found, added] = buffers_.try_emplace(whole(index));
  if (!added) return found->second;
  const auto& text = uri.get_ref<const std::string&>();
  if (text.starts_with("data:")) {
    return found->second = by_uri_[fmt::format("data:{}", found->first)] =
               decode_base64(std::string_view(text).substr(text.find(',') + 1));
  }
  const std::filesystem::path path = folder_ / decode_percents(text);
  if (std::error_code ignored; !is_regular_file(path, ignored))
    throw InputError(fmt::format("its data are in {}, but there is no such file", path.string()));
  std::string& bytes = by_uri_[canonical(path).string()];
  if (bytes.empty()) bytes = read_bytes(path, kMaxMeshBytes);
  return found->second = bytes;
}

std::string_view GltfDocument::view(const Json& index) {
  const Json& view = item("bufferViews", index);
  return part_of(buffer(member(view, "buffer")), whole(member(view, "byteOffset")),
                 whole(member(view, "byteLength")));
}

std::vector<double> GltfDocument::unpack(const Json& place, const Json& type, std::size_t count,
                                         std::size_t width) {
  if (count == 0) return {};
  const ComponentType& kind = component_type(type);
  const Json& index = member(place, "bufferView");
  const std::size_t stride =
      std::max(whole(member(item("bufferViews", index), "byteStride")), width * kind.bytes);
  if (count > 3 * kMaxTriangles) throw InputError(too_many_triangles());
  if (stride > kMaxMeshBytes) throw InputError("a buffer view has a wrong stride");
  const std::string_view bytes = part_of(view(index), whole(member(place, "byteOffset")),
                                         (count - 1) * stride + width * kind.bytes);
  std::vector<double> values(count * width);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < width; ++j)
      values[i * width + j] = kind.read(&bytes[i * stride + j * kind.bytes]);
  }
  return values;
}

std::vector<double> GltfDocument::numbers(const Json& index, std::size_t width) {
  // An accessor without a buffer view is zeros, but for what is sparse.
  constexpr std::size_t kMostWithoutBuffer = 1'000'000;
  const Json& accessor = item("accessors", index);
  const Json& type = member(accessor, "componentType");
  const Json& sparse = member(accessor, "sparse");
  const std::size_t count = whole(member(accessor, "count"));
  if (member(accessor, "type") != (width == 1 ? "SCALAR" : fmt::format("VEC{}", width)))
    throw InputError("an accessor has elements of the wrong type");
  const bool stored = accessor.contains("bufferView");
  if (!stored && (sparse.is_null() || count > kMostWithoutBuffer))
    throw InputError("an accessor has no data");
  std::vector<double> values =
      stored ? unpack(accessor, type, count, width) : std::vector<double>(count * width);

  const std::size_t changed = whole(member(sparse, "count"));
  const Json& places = member(sparse, "indices");
  const std::vector<double> at = unpack(places, member(places, "componentType"), changed, 1);
  const std::vector<double> changes = unpack(member(sparse, "values"), type, changed, width);
  for (std::size_t i = 0; i < changed; ++i) {
    if (!(at[i] >= 0 && at[i] < static_cast<double>(count)))
      throw InputError("a sparse accessor has an index out of range");
    std::copy_n(&changes[i * width], width, &values[static_cast<std::size_t>(at[i]) * width]);
  }
  if (member(accessor, "normalized") == true) {
    const double full_scale = component_type(type).full_scale;
    for (double& value : values) value = std::max(value / full_scale, -1.0);
  }
  return values;
}

}  // namespace echofield::io
