#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "io/text/faults.hpp"

/// How MRAS and SoundSpaces name their files.
namespace echofield::workflows {

enum class Origin { mras, soundspaces };

/// `export` puts this in an MRAS scene's folder. It holds the scene's number in its dataset.
inline constexpr const char* kSceneNumberFile = "scene.txt";

/// A source's number, then a receiver's.
using Pair = std::pair<std::int64_t, std::int64_t>;

/// For messages.
const char* file_pattern(Origin origin);
/// Nothing unless the name is a response's.
std::optional<Pair> pair_in(Origin origin, const std::string& file_name);

bool is_sound_name(const std::string& file_name);
bool is_archive_name(const std::string& file_name);

/// Calls `visit(entry, name)` for what is not hidden. Throws InputError.
template <class Visit>
void for_each_entry(const std::filesystem::path& folder, const Visit& visit) {
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    const std::string name = at->path().filename().string();
    if (!name.starts_with('.')) visit(*at, name);
  }
  if (error) io::fail(folder, error.message());
}

}  // namespace echofield::workflows
