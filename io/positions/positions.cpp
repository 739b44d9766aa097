#include "io/positions/positions.hpp"

#include <fmt/format.h>

#include "io/table/table.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

Column position_column(const std::string& stem) {
  if (stem == "role" || stem == "name") return {stem};
  if (stem == "type" || stem == "kind") return {"role", Quantity::none, true};
  if (stem == "x" || stem == "y" || stem == "z") return {stem, Quantity::length};
  if (stem == "yaw" || stem == "pitch" || stem == "roll") return {stem, Quantity::angle};
  return {};
}

}  // namespace

Positions read_positions(const std::filesystem::path& path, bool directional, Warnings& warnings) {
  Table table(path, {position_column, {"role", "x", "y", "z"}, "role,name,x,y,z"});
  std::string turned_source;
  Positions positions;
  while (table.next()) {
    const std::string role = lower_case(table.text("role"));
    if (role.starts_with('#')) continue;
    if (role != "source" && role != "receiver") {
      table.fail(fmt::format("the role is {}; it must be \"source\" or \"receiver\"",
                             quote(table.text("role"))));
    }
    std::vector<Point>& points = role == "source" ? positions.sources : positions.receivers;
    if (points.size() == kMaxPoints) {
      table.fail(fmt::format("there are more than {} {}s, the limit", kMaxPoints, role));
    }
    std::string name(table.text("name"));
    if (name.empty()) name = point_name(role == "source", points.size());
    const auto coordinate = [&](const std::string& axis) {
      return table.number(axis, fmt::format("{} of {} {}", axis, role, quote(name)),
                          Quantity::length);
    };
    const auto angle_deg = [&](const std::string& angle) {
      if (table.text(angle).empty()) return 0.0;
      if (role == "source" && !directional) {
        const auto given = read_measure(table.text(angle));
        if (turned_source.empty() && given && given->number != 0)
          turned_source = fmt::format("{}: the {} of source {}", table.place(), angle, quote(name));
        return 0.0;
      }
      return table.number(angle, fmt::format("{} of {} {}", angle, role, quote(name)),
                          Quantity::angle);
    };
    points.push_back({name,
                      {coordinate("x"), coordinate("y"), coordinate("z")},
                      table.place(),
                      {angle_deg("yaw"), angle_deg("pitch"), angle_deg("roll")}});
  }
  if (positions.sources.empty() && positions.receivers.empty()) {
    table.fail("the table has a header and no rows");
  }
  table.warn_of_unread(warnings, "the columns are role, name, x, y, z, yaw, pitch and roll");
  if (!turned_source.empty()) {
    warnings.push_back(turned_source +
                       " is not used; a source faces somewhere only with source.directivity");
  }
  return positions;
}

std::string point_name(bool source, std::size_t index) {
  return fmt::format("{}{}", source ? 'S' : 'R', index + 1);
}

}  // namespace echofield::io
