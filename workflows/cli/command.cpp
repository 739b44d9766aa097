#include "workflows/cli/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <optional>
#include <string_view>

#include "sim/core/error.hpp"

namespace echofield::workflows {
namespace {

std::map<std::string, Command>& registry() {
  static std::map<std::string, Command> all;
  return all;
}

template <class T>
std::optional<T> to_number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

template <class T>
T in_range(const std::string& name, const std::string& text, const char* kind, T least, T most) {
  const auto value = to_number<T>(text);
  if (!value || *value < least || *value > most) {
    throw InputError(
        fmt::format("--{} is \"{}\"; it must be {} in {}..{}", name, text, kind, least, most));
  }
  return *value;
}

Vec3d to_point(const std::string& name, std::string_view text) {
  const auto first = text.find(',');
  const auto last = text.rfind(',');
  if (first != last) {
    const auto x = to_number<double>(text.substr(0, first));
    const auto y = to_number<double>(text.substr(first + 1, last - first - 1));
    const auto z = to_number<double>(text.substr(last + 1));
    if (x && y && z) return {*x, *y, *z};
  }
  throw InputError(
      fmt::format("--{} is \"{}\"; it must be X,Y,Z in metres, such as 1.5,2,1.2", name, text));
}

}  // namespace

void print_warnings(const Warnings& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
}

Option device_option() {
  return {"device", "auto|cpu|cuda", "where to compute", Times::at_most_once, "auto"};
}

std::vector<std::string> Arguments::texts(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>{};
}

const std::string& Arguments::choice(const std::string& name,
                                     const std::vector<std::string>& words) const {
  if (std::ranges::count(words, text(name)) > 0) return text(name);
  throw InputError(fmt::format("--{} is \"{}\"; it must be {} or {}", name, text(name),
                               fmt::join(words.begin(), words.end() - 1, ", "), words.back()));
}

std::int64_t Arguments::integer(const std::string& name, std::int64_t least,
                                std::int64_t most) const {
  return in_range(name, text(name), "a whole number", least, most);
}

double Arguments::number(const std::string& name, double least, double most) const {
  return in_range(name, text(name), "a number", least, most);
}

std::vector<Vec3d> Arguments::points(const std::string& name) const {
  std::vector<Vec3d> found;
  for (const std::string& value : texts(name)) found.push_back(to_point(name, value));
  return found;
}

void Call::use_all_cores(std::int64_t most_ranks) const {
  if (const int count = ranks_to_start(most_ranks); count > 1 && ranks.size() == 1)
    world.grow(count, words);
  show_device();
}

void Call::show_device() const {
  if (ranks.is_root() && !device_line.empty()) std::fprintf(stderr, "%s\n", device_line.c_str());
}

Registration::Registration(Command command) {
  const std::string name = command.name;
  command.options.push_back({"cores", "N", "use at most this many of the machine's cores"});
  registry().emplace(name, std::move(command));
}

const std::map<std::string, Command>& commands() { return registry(); }

}  // namespace echofield::workflows
