#include "io/labels/labels.hpp"

#include <fmt/core.h>

#include "io/table/table.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

std::string column_of(const std::string& heading) {
  if (heading == "file" || heading == "filename") return "file";
  for (std::string angle : {"azimuth", "elevation"}) {
    if (is_angle_heading(heading, angle)) return angle;
  }
  const bool distance = heading == "distance" || heading == "distancem" || heading == "distance/m";
  return distance ? "distance" : "";
}

}  // namespace

std::vector<LabelledSound> read_labels(const std::filesystem::path& path) {
  Table table(path, {column_of, {"file", "azimuth"}, "file,azimuth_deg,elevation_deg,distance_m"});
  std::vector<LabelledSound> labels;
  while (table.next()) {
    if (labels.size() == kMaxLabels)
      table.fail(fmt::format("there are more than {} files, the limit", kMaxLabels));
    const std::string name(table.text("file"));
    const std::filesystem::path file = path.parent_path() / name;
    if (std::error_code ignored; !is_regular_file(file, ignored)) {
      table.fail(fmt::format("there is no sound file {}", quote(name)));
    }
    const auto within = [&](const std::string& column, const char* unit, double low, double high) {
      if (column != "azimuth" && table.text(column).empty()) return double{NAN};
      const std::string what = fmt::format("the {} of {}", column, quote(name));
      const double value = table.number(column, what, unit);
      if (value < low || value > high)
        table.fail(fmt::format("{} is {}; it must lie in {}..{} {}", what, value, low, high, unit));
      return value;
    };
    labels.push_back({file,
                      {std::remainder(within("azimuth", "°", -360, 360), 360),
                       within("elevation", "°", -90, 90), within("distance", "m", 0, 1000)}});
  }
  if (labels.empty()) table.fail("the table has a header and no rows");
  return labels;
}

}  // namespace echofield::io
