#include "io/positions/positions.hpp"

#include <fmt/core.h>

#include "io/table/table.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

std::string column_of(const std::string& heading) {
  if (heading == "role" || heading == "name") return heading;
  for (std::string axis : {"x", "y", "z"}) {
    if (heading == axis || heading == axis + "m" || heading == axis + "/m") return axis;
  }
  for (std::string angle : {"yaw", "pitch", "roll"}) {
    if (is_angle_heading(heading, angle)) return angle;
  }
  return "";
}

}  // namespace

Positions read_positions(const std::filesystem::path& path, bool directional) {
  Table table(path, {column_of, {"role", "x", "y", "z"}, "role,name,x,y,z (in metres)"});
  Positions positions;
  while (table.next()) {
    const std::string role = lower_case(table.text("role"));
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
      return table.number(axis, fmt::format("{} of {} {}", axis, role, quote(name)), "m");
    };
    const auto angle_deg = [&](const std::string& angle) {
      if ((role == "source" && !directional) || table.text(angle).empty()) return 0.0;
      return table.number(angle, fmt::format("{} of {} {}", angle, role, quote(name)), "°");
    };
    points.push_back({name,
                      {coordinate("x"), coordinate("y"), coordinate("z")},
                      table.place(),
                      {angle_deg("yaw"), angle_deg("pitch"), angle_deg("roll")}});
  }
  if (positions.sources.empty() && positions.receivers.empty()) {
    table.fail("the table has a header and no rows");
  }
  return positions;
}

std::string point_name(bool source, std::size_t index) {
  return fmt::format("{}{}", source ? 'S' : 'R', index + 1);
}

}  // namespace echofield::io
