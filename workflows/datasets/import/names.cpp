#include "workflows/datasets/import/names.hpp"

#include <algorithm>
#include <charconv>

#include "io/text/text.hpp"

namespace echofield::workflows {
namespace {

/// Removes `prefix` and the number after it from the text.
std::optional<std::int64_t> take_number(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return {};
  text.remove_prefix(prefix.size());
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) return {};
  text.remove_prefix(end - text.data());
  return number;
}

bool ends_in(const std::string& name, std::initializer_list<const char*> endings) {
  const std::string lower = io::lower_case(name);
  return std::ranges::any_of(endings, [&](const char* ending) { return lower.ends_with(ending); });
}

}  // namespace

const char* file_pattern(Origin origin) {
  return origin == Origin::mras ? "ir_T#0_L#RECEIVER_S#SOURCE.wav" : "RECEIVER_SOURCE.wav";
}

std::optional<Pair> pair_in(Origin origin, const std::string& file_name) {
  const std::string lower = io::lower_case(file_name);
  std::string_view rest = lower;
  const auto receiver = take_number(rest, origin == Origin::mras ? "ir_t#0_l#" : "");
  const auto source = take_number(rest, origin == Origin::mras ? "_s#" : "_");
  if (!receiver || !source || (rest != ".wav" && rest != ".flac")) return {};
  return Pair{*source, *receiver};
}

bool is_sound_name(const std::string& file_name) {
  return ends_in(file_name, {".wav", ".flac", ".aif", ".aiff", ".ogg", ".mp3", ".w64", ".caf"});
}

bool is_archive_name(const std::string& file_name) {
  return ends_in(file_name, {".zip", ".tar", ".tgz", ".gz", ".xz", ".bz2", ".zst", ".7z", ".rar"});
}

}  // namespace echofield::workflows
