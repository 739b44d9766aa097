#include "io/materials/materials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "io/table/csv.hpp"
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
    const std::string_view cell = table.text(column);
    if (kind == "transmission" && lower_case(cell).ends_with("db")) {
      const double loss_db = table.number(column, what, cell.substr(cell.size() - 2));
      values[band] = std::pow(10, -std::abs(loss_db) / 10);
      continue;
    }
    values[band] = table.number(column, what, "%") / (cell.ends_with('%') ? 100 : 1);
    if (values[band] < 0 || values[band] > 1) {
      table.fail(fmt::format("{} {}{}", what, coefficient_fault(values[band]),
                             kind == "transmission" ? ", or be a loss such as \"30 dB\"" : ""));
    }
  }
  return values;
}

struct Kind {
  const char* name;
  BandValues sim::Material::*values;
};
constexpr std::array<Kind, 3> kKinds{{{"absorption", &sim::Material::absorption},
                                      {"scattering", &sim::Material::scattering},
                                      {"transmission", &sim::Material::transmission}}};
constexpr int kAbsorption = 0, kScattering = 1, kTransmission = 2;

/// A material, and where its row of each kind stands; "" until it has been read.
struct Rows {
  sim::Material material;
  std::array<std::string, kKinds.size()> places;
};

/// Puts the other rows of "Floor" with the absorption row of "floor".
void join_letter_cases(std::map<std::string, Rows>& all, int kind) {
  std::map<std::string, Rows*> lacking;
  for (auto& [name, rows] : all) {
    if (!rows.places[kAbsorption].empty() && rows.places[kind].empty())
      lacking[lower_case(name)] = &rows;
  }
  for (const auto& [name, rows] : all) {
    if (!rows.places[kAbsorption].empty() || rows.places[kind].empty()) continue;
    if (kind == kScattering && name == kDefaultMaterial) continue;
    const auto partner = lacking.extract(lower_case(name));
    if (partner.empty()) {
      throw InputError(fmt::format("{}: {} has a {} row and no absorption row", rows.places[kind],
                                   quote(name), kKinds[kind].name));
    }
    partner.mapped()->material.*kKinds[kind].values = rows.material.*kKinds[kind].values;
    partner.mapped()->places[kind] = rows.places[kind];
  }
}

}  // namespace

std::optional<std::string> transmission_fault(const sim::Material& material) {
  for (int band = 0; band < kBands; ++band) {
    if (material.transmission[band] <= material.absorption[band]) continue;
    return fmt::format(
        "{} transmits {:.3g} at {} Hz but absorbs only {}; absorption is all that is not "
        "reflected, "
        "so it includes what is transmitted",
        quote(material.name), material.transmission[band], band_centre_hz(band),
        material.absorption[band]);
  }
  return std::nullopt;
}

std::string materials_csv(const std::vector<std::string>& surfaces,
                          const std::vector<sim::Material>& materials) {
  std::string text = "material,kind,125,250,500,1000,2000,4000,8000,16000\n";
  std::set<std::string> written;
  for (std::size_t i = 0; i < surfaces.size(); ++i) {
    const bool is_default = surfaces[i].empty() || lower_case(surfaces[i]) == kDefaultMaterial;
    const std::string name = is_default ? std::string(kDefaultMaterial) : surfaces[i];
    if (!written.insert(name).second) continue;
    for (int kind = 0; kind <= (materials[i].transmits() ? kTransmission : kScattering); ++kind) {
      text += fmt::format("{},{},{:.4g}\n", csv_cell(name), kKinds[kind].name,
                          fmt::join(materials[i].*kKinds[kind].values, ","));
    }
  }
  return text;
}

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
    if (name[0] == '\'' && needs_apostrophe(name)) name.erase(0, 1);
    if (lower_case(name) == kDefaultMaterial) name = kDefaultMaterial;
    const std::string kind =
        table.columns().contains("kind") ? lower_case(table.text("kind")) : "absorption";
    const auto* found = std::ranges::find(kKinds, kind, &Kind::name);
    if (found == kKinds.end()) {
      table.fail(fmt::format(
          "the kind of {} is {}; it must be \"absorption\", \"scattering\" or \"transmission\"",
          quote(name), quote(table.text("kind"))));
    }
    Rows& rows = all[name];
    if (all.size() > kMaxMaterials) {
      table.fail(fmt::format("there are more than {} materials, the limit", kMaxMaterials));
    }
    std::string& place = rows.places[found - kKinds.begin()];
    if (!place.empty()) {
      table.fail(fmt::format("{} of {} was given before, at {}", kind, quote(name), place));
    }
    place = table.place();
    rows.material.name = name;
    rows.material.*found->values = read_coefficients(table, kind, name);
  }
  if (all.empty()) table.fail("the table has a header and no rows");

  BandValues scattering;
  scattering.fill(kDefaultScattering);
  const auto fallback = all.find(std::string(kDefaultMaterial));
  if (fallback != all.end() && !fallback->second.places[kScattering].empty())
    scattering = fallback->second.material.scattering;
  for (const int kind : {kScattering, kTransmission}) join_letter_cases(all, kind);
  std::vector<sim::Material> materials;
  for (auto& [name, rows] : all) {
    if (rows.places[kAbsorption].empty()) continue;
    if (rows.places[kScattering].empty()) rows.material.scattering = scattering;
    if (const auto fault = transmission_fault(rows.material))
      throw InputError(fmt::format("{}: {}", rows.places[kTransmission], *fault));
    materials.push_back(rows.material);
  }
  return materials;
}

}  // namespace echofield::io
