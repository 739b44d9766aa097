#include "io/text/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <vector>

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

}  // namespace

std::string read_text(const std::filesystem::path& path, std::size_t max_bytes) {
  const auto fault = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", path.string(), cause));
  };
  const auto check_size = [&](std::size_t bytes) {
    if (bytes > max_bytes) {
      throw fault(fmt::format("the file is larger than the limit of {} MiB", max_bytes >> 20));
    }
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) throw fault(fmt::format("cannot open the file: {}", std::strerror(errno)));
  if (std::filesystem::is_regular_file(path)) check_size(std::filesystem::file_size(path));

  std::string text;
  std::vector<char> block(1 << 16);
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    const std::string_view read(block.data(), file.gcount());
    if (read.find('\0') != std::string_view::npos) {
      throw fault("it holds zero bytes, so it is damaged or is not UTF-8 text; save it as UTF-8");
    }
    check_size(text.size() + read.size());
    text += read;
  }
  if (file.bad()) throw fault(fmt::format("cannot read the file: {}", std::strerror(errno)));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  unify_line_ends(text);
  if (trim(text).empty()) throw fault("the file is empty");
  return text;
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
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("\"{}{}\"", shown, length < text.size() ? "..." : "");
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
