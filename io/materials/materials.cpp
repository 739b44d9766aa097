#include "io/materials/materials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "io/table/table.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

constexpr std::size_t kMaxMaterials = 100'000;

std::string band_column(int band) { return fmt::format("{}", band_centre_hz(band)); }

std::string column_of(const std::string& heading) {
  if (heading == "material" || heading == "kind") return heading;
  std::string_view digits = heading;
  if (digits.ends_with("hz")) digits.remove_suffix(2);
  // A spreadsheet may have put a mark between the thousands.
  const bool grouped = digits.size() <= 6 && (digits.ends_with(",000") || digits.ends_with(".000"));
  const bool kilo = grouped || digits.ends_with('k');
  if (kilo) digits.remove_suffix(grouped ? 4 : 1);
  const double hz = parse_number(digits).value_or(0) * (kilo ? 1000 : 1);
  // The lowest band continues to 0 Hz, so lower octaves are of no interest.
  return hz >= 70 ? fmt::format("{}", hz) : "";
}

Table open_table(const std::filesystem::path& path) {
  Columns wanted{column_of, {"material"}, "material,kind,125,250,500,1000,2000,4000"};
  for (int band = 0; band < kReportedBands; ++band) wanted.required.push_back(band_column(band));
  Table table(path, wanted);
  auto others = table.columns();
  for (int band = 0; band < kBands; ++band) others.erase(band_column(band));
  for (const auto& [name, index] : others) {
    if (parse_number(name)) {
      table.fail(fmt::format("the column {} Hz is not one of the octaves 125 to 16000", name));
    }
  }
  return table;
}

BandValues read_coefficients(Table& table, const std::string& kind, const std::string& name) {
  BandValues values{};
  for (int band = 0; band < kBands; ++band) {
    const std::string column = band_column(band);
    if (band >= kReportedBands && table.text(column).empty()) {
      values[band] = values[band - 1];
      continue;
    }
    const std::string what = fmt::format("{} of {} at {} Hz", kind, quote(name), column);
    values[band] = table.number(column, what, "%") / (table.text(column).ends_with('%') ? 100 : 1);
    if (values[band] < 0 || values[band] > 1) {
      table.fail(fmt::format("{} {}", what, coefficient_fault(values[band])));
    }
  }
  return values;
}

/// A material, and where each of its rows stands; "" until it has been read.
struct Rows {
  sim::Material material;
  std::string absorption_place;
  std::string scattering_place;
};

/// Puts the scattering row of "Floor" with the absorption row of "floor".
void join_letter_cases(std::map<std::string, Rows>& all) {
  std::map<std::string, Rows*> lacking;
  for (auto& [name, rows] : all) {
    if (rows.scattering_place.empty()) lacking[lower_case(name)] = &rows;
  }
  std::erase_if(all, [&](const auto& entry) {
    const auto& [name, rows] = entry;
    if (!rows.absorption_place.empty()) return false;
    const auto partner = lacking.extract(lower_case(name));
    if (partner.empty()) {
      throw InputError(fmt::format("{}: {} has a scattering row and no absorption row",
                                   rows.scattering_place, quote(name)));
    }
    partner.mapped()->material.scattering = rows.material.scattering;
    partner.mapped()->scattering_place = rows.scattering_place;
    return true;
  });
}

}  // namespace

std::string coefficient_fault(double value) {
  return fmt::format("is {}; it must lie in 0..1{}", value,
                     value >= 2 && value <= 100 ? " (is it a percentage?)" : "");
}

std::vector<sim::Material> read_materials(const std::filesystem::path& path) {
  Table table = open_table(path);
  std::map<std::string, Rows> all;
  while (table.next()) {
    std::string name(table.text("material"));
    if (name.empty()) table.fail("the row names no material");
    if (lower_case(name) == kDefaultMaterial) name = kDefaultMaterial;
    const std::string kind =
        table.columns().contains("kind") ? lower_case(table.text("kind")) : "absorption";
    if (kind != "absorption" && kind != "scattering") {
      table.fail(fmt::format("the kind of {} is {}; it must be \"absorption\" or \"scattering\"",
                             quote(name), quote(table.text("kind"))));
    }
    Rows& rows = all[name];
    if (all.size() > kMaxMaterials) {
      table.fail(fmt::format("there are more than {} materials, the limit", kMaxMaterials));
    }
    const bool absorption = kind == "absorption";
    std::string& place = absorption ? rows.absorption_place : rows.scattering_place;
    if (!place.empty()) {
      table.fail(fmt::format("{} of {} was given before, at {}", kind, quote(name), place));
    }
    place = table.place();
    rows.material.name = name;
    (absorption ? rows.material.absorption : rows.material.scattering) =
        read_coefficients(table, kind, name);
  }
  if (all.empty()) table.fail("the table has a header and no rows");

  BandValues scattering;
  scattering.fill(kDefaultScattering);
  if (const auto found = all.find(std::string(kDefaultMaterial)); found != all.end()) {
    if (!found->second.scattering_place.empty()) scattering = found->second.material.scattering;
    if (found->second.absorption_place.empty()) all.erase(found);
  }
  join_letter_cases(all);
  std::vector<sim::Material> materials;
  for (auto& [name, rows] : all) {
    if (rows.scattering_place.empty()) rows.material.scattering = scattering;
    materials.push_back(rows.material);
  }
  return materials;
}

}  // namespace echofield::io
