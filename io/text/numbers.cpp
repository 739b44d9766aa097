#include "io/text/numbers.hpp"

#include <fmt/format.h>

#include <cmath>

namespace echofield::io {

std::string with_commas(std::int64_t number) {
  std::string text = std::to_string(number);
  const int first_digit = number < 0 ? 1 : 0;
  for (int at = static_cast<int>(text.size()) - 3; at > first_digit; at -= 3) text.insert(at, ",");
  return text;
}

std::string duration_text(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  const std::int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string size_text(std::int64_t bytes) {
  double size = static_cast<double>(bytes) / 1000;
  const char* prefix = "kMGTP";
  for (; size >= 999.5 && prefix[1] != '\0'; ++prefix) size /= 1000;
  return fmt::format("{:.{}f} {}B", size, size < 9.95 ? 1 : 0, *prefix);
}

std::string counted(std::int64_t count, const std::string& thing) {
  return fmt::format("{} {}{}", with_commas(count), thing, count == 1 ? "" : "s");
}

}  // namespace echofield::io
