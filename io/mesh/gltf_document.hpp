#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace echofield::io {

/// The JSON of a glTF or GLB file, and the numbers in its buffers, which are read when first used.
/// Everything throws InputError, with the cause alone, or an exception of the JSON library.
class GltfDocument {
 public:
  using Json = nlohmann::json;

  /// `bytes` are those of the file, and must outlive this. Other files lie in `folder`.
  GltfDocument(std::string_view bytes, std::filesystem::path folder);

  const Json& root() const { return root_; }
  /// The item that `index` refers to, in one of the lists at the top, such as "nodes".
  const Json& item(const char* list, const Json& index) const;

  /// The bytes of a buffer view.
  std::string_view view(const Json& index);
  /// An accessor's elements, each of `width` numbers, whatever their type and layout.
  std::vector<double> numbers(const Json& index, std::size_t width);

 private:
  std::string_view split_glb(std::string_view bytes);
  std::string_view buffer(const Json& index);
  /// `place` has a buffer view, and perhaps an offset in it.
  std::vector<double> unpack(const Json& place, const Json& type, std::size_t count,
                             std::size_t width);

  std::filesystem::path folder_;
  std::string_view glb_buffer_;
  Json root_;
  std::map<std::string, std::string> by_uri_;
  std::map<std::size_t, std::string_view> buffers_;
};

/// A member of a JSON object; null, which is an empty list too, if it has none of this name.
const nlohmann::json& member(const nlohmann::json& object, const char* name);

}  // namespace echofield::io
