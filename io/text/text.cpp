#include "io/text/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <memory>
#include <vector>

#include "io/text/faults.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

constexpr std::size_t kLongestQuote = 80;

void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

/// Text is refused at its first zero byte, so that a device or a large binary file is not read on.
std::string read_whole(const std::filesystem::path& path, std::size_t max_bytes, bool is_text) {
  const auto check_size = [&](std::size_t bytes) {
    if (bytes > max_bytes) {
      fail(path, fmt::format("the file is larger than the limit of {} MiB", max_bytes >> 20));
    }
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) fail(path, fmt::format("cannot open the file: {}", std::strerror(errno)));
  std::string bytes;
  if (std::filesystem::is_regular_file(path)) {
    check_size(std::filesystem::file_size(path));
    bytes.reserve(std::filesystem::file_size(path));
  }
  std::vector<char> block(1 << 16);
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    const std::string_view read(block.data(), file.gcount());
    if (is_text && read.find('\0') != std::string_view::npos) {
      fail(path, "it holds zero bytes, so it is damaged or is not UTF-8 text; save it as UTF-8");
    }
    check_size(bytes.size() + read.size());
    bytes += read;
  }
  if (file.bad()) fail(path, fmt::format("cannot read the file: {}", std::strerror(errno)));
  return bytes;
}

const utf8proc_uint8_t* as_units(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// The length of the longest start of the text that is UTF-8.
std::size_t utf8_length(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    utf8proc_int32_t letter = 0;
    const auto length = as_units(text)[at] < 0x80
                            ? 1
                            : utf8proc_iterate(as_units(text) + at, std::ssize(text) - at, &letter);
    if (length < 0) break;
    at += length;
  }
  return at;
}

/// Bytes that are not UTF-8 stay as they are, and so match only themselves.
std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto length =
      utf8proc_map(as_units(text), std::ssize(text), &result,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(result, std::free);
  return length < 0 ? std::string(text) : std::string(result, result + length);
}

}  // namespace

std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes) {
  return read_whole(path, max_bytes, false);
}

std::string read_lines(const std::filesystem::path& path, std::size_t max_bytes) {
  std::string text = read_whole(path, max_bytes, true);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  unify_line_ends(text);
  if (trim(text).empty()) fail(path, "the file is empty");
  return text;
}

std::string read_text(const std::filesystem::path& path, std::size_t max_bytes) {
  std::string text = read_lines(path, max_bytes);
  if (const std::size_t at = utf8_length(text); at < text.size()) {
    const std::size_t start = text.rfind('\n', at) + 1;
    throw InputError(
        fmt::format("{}:{}: the line {} is not UTF-8 text; save the file as UTF-8", path.string(),
                    1 + std::count(text.data(), text.data() + at, '\n'),
                    quote(std::string_view(text).substr(start, text.find('\n', at) - start))));
  }
  return text;
}

std::string read_start(const std::filesystem::path& path, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(
      std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

bool is_utf8(std::string_view text) { return utf8_length(text) == text.size(); }

std::string composed(std::string_view text) { return mapped(text, 0); }

std::string folded(std::string_view text) {
  return mapped(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
}

std::string_view trim(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\n", "\u00a0"}) {
      while (text.starts_with(space)) text.remove_prefix(space.size());
      while (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string quote(std::string_view text) {
  std::size_t length = std::min(text.size(), kLongestQuote);
  // Never cut a character of several bytes.
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown;
  for (std::string_view rest = text.substr(0, length); !rest.empty();) {
    const std::size_t good = utf8_length(rest);
    shown += rest.substr(0, good);
    if (good < rest.size()) shown += fmt::format("\\x{:02X}", as_units(rest)[good]);
    rest.remove_prefix(std::min(good + 1, rest.size()));
  }
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("\"{}{}\"", shown, length < text.size() ? "..." : "");
}

std::string quote_some(std::span<const std::string> names, std::size_t most) {
  std::string text;
  for (const std::string& name : names.first(std::min(names.size(), most)))
    text += (text.empty() ? "" : ", ") + quote(name);
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

std::string_view take_word(std::string_view& text) {
  // The length of the space at a place, which may be a no-break one; 0 if there is none.
  const auto space_at = [&](std::size_t i) -> std::size_t {
    if (static_cast<unsigned char>(text[i]) <= ' ') return 1;
    return text[i] == '\xC2' && text.substr(i).starts_with("\u00a0") ? 2 : 0;
  };
  std::size_t first = 0;
  while (first < text.size() && space_at(first) > 0) first += space_at(first);
  std::size_t end = first;
  while (end < text.size() && space_at(end) == 0) ++end;
  const std::string_view word = text.substr(first, end - first);
  text.remove_prefix(end);
  return word;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::size_t edit_distance(std::string_view first, std::string_view second) {
  const std::string a = lower_case(first.substr(0, kLongestQuote));
  const std::string b = lower_case(second.substr(0, kLongestQuote));
  std::vector<std::size_t> table((a.size() + 1) * (b.size() + 1));
  const auto at = [&](std::size_t i, std::size_t j) -> std::size_t& {
    return table[i * (b.size() + 1) + j];
  };
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        at(i, j) = i + j;
        continue;
      }
      at(i, j) = std::min(
          {at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
      }
    }
  }
  return table.back();
}

std::string suggest(std::string_view typed, std::span<const std::string> words) {
  const std::string lower = lower_case(typed);
  const std::string* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(3, typed.size() / 3 + 2);
  for (const std::string& word : words) {
    std::size_t distance = edit_distance(typed, word);
    if (distance >= std::max(typed.size(), word.size())) continue;
    // A part of a longer name, as "humidity" is of "humidity_percent".
    if (std::min(lower.size(), word.size()) >= 3 &&
        (word.find(lower) != std::string::npos || lower.find(word) != std::string::npos)) {
      distance = std::min<std::size_t>(distance, 2);
    }
    if (distance < least) {
      least = distance;
      nearest = &word;
    }
  }
  return nearest != nullptr ? fmt::format(" (did you mean {}?)", quote(*nearest)) : "";
}

}  // namespace echofield::io
