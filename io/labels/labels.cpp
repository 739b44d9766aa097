#include "io/labels/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/table/table.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

Column label_column(const std::string& stem) {
  if (stem == "file" || stem == "filename") return {"file"};
  if (stem == "azimuth" || stem == "elevation") return {stem, Quantity::angle};
  if (stem == "az" || stem == "azi" || stem == "azim") return {"azimuth", Quantity::angle, true};
  if (stem == "el" || stem == "ele" || stem == "elev") return {"elevation", Quantity::angle, true};
  if (stem == "distance" || stem == "dist") return {"distance", Quantity::length, stem == "dist"};
  for (const std::string role : {"source", "receiver"}) {
    if (stem == role + "x" || stem == role + "y" || stem == role + "z")
      return {stem, Quantity::length};
  }
  return {};
}

/// The other columns of the table that `export --to wav` writes.
bool is_exported(const std::string& heading) {
  const std::string_view stem = std::string_view(heading).substr(0, heading.find('_'));
  constexpr std::array kStems{"row", "scene", "yaw", "pitch", "roll", "t30", "edt", "c50", "drr"};
  return std::ranges::count(kStems, stem) > 0;
}

std::optional<Vec3d> point_of(Table& table, const std::string& role) {
  const auto given = [&](char axis) { return !table.text(role + axis).empty(); };
  if (!given('x') || !given('y') || !given('z')) return std::nullopt;
  const auto along = [&](char axis) {
    return table.number(role + axis, role + '_' + axis, Quantity::length);
  };
  return Vec3d{along('x'), along('y'), along('z')};
}

}  // namespace

std::vector<LabelledSound> read_labels(const std::filesystem::path& path, Warnings& warnings) {
  Table table(path,
              {label_column, {"file", "azimuth"}, "file,azimuth_deg,elevation_deg,distance_m"});
  std::vector<LabelledSound> labels;
  while (table.next()) {
    if (labels.size() == kMaxLabels)
      table.fail(fmt::format("there are more than {} files, the limit", kMaxLabels));
    const std::string name(table.text("file"));
    const std::filesystem::path file = path.parent_path() / name;
    if (std::error_code ignored; !is_regular_file(file, ignored)) {
      table.fail(fmt::format("there is no sound file {}", quote(name)));
    }
    const auto within = [&](const std::string& column, double low, double high) {
      if (column != "azimuth" && table.text(column).empty()) return double{NAN};
      const std::string what = fmt::format("the {} of {}", column, quote(name));
      const bool length = column == "distance";
      const double value = table.number(column, what, length ? Quantity::length : Quantity::angle);
      // A right angle in radians is rounded, perhaps upwards.
      constexpr double kRounding = 1.001;
      if (value < low * kRounding || value > high * kRounding) {
        table.fail(fmt::format("{} is {}; it must lie in {}..{} {}", what, value, low, high,
                               length ? "m" : "°"));
      }
      return std::clamp(value, low, high);
    };
    labels.push_back({file,
                      {std::remainder(within("azimuth", -360, 360), 360),
                       within("elevation", -90, 90), within("distance", 0, 1000)},
                      point_of(table, "source"),
                      point_of(table, "receiver")});
  }
  if (labels.empty()) table.fail("the table has a header and no rows");
  table.warn_of_unread(warnings, "the columns are file, azimuth, elevation and distance",
                       table.has("sourcex") ? is_exported : nullptr);
  return labels;
}

}  // namespace echofield::io
