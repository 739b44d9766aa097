#include "sim/scene/builtin_materials.hpp"

#include <algorithm>

namespace echofield::sim {
namespace {

struct Entry {
  const char* name;
  std::array<double, kReportedBands> absorption;
  double scattering_at_1khz;
};

// Absorption to 4 kHz is that of the entries of the same names in pyroomacoustics 0.10.1, whose
// table follows Vorländer's "Auralization" (2008); its "gypsum_board" is our perforated one. The
// last two, and all scattering, are our own choice. The generator of boxes draws from this list, so
// a new entry or another order changes its scenes.
// clang-format off
constexpr Entry kEntries[] = {
    {"hard_surface",                    {.02, .02, .03, .03, .04, .05}, .1},
    {"brickwork",                       {.01, .02, .02, .03, .03, .04}, .15},
    {"unpainted_concrete",              {.01, .01, .02, .02, .02, .05}, .1},
    {"ceramic_tiles",                   {.01, .01, .01, .02, .02, .02}, .1},
    {"linoleum_on_concrete",            {.02, .03, .03, .03, .03, .02}, .1},
    {"plasterboard",                    {.15, .10, .06, .04, .04, .05}, .1},
    {"ceiling_plasterboard",            {.20, .15, .10, .08, .04, .02}, .1},
    {"double_glazing_10mm",             {.10, .07, .05, .03, .02, .02}, .1},
    {"wooden_door",                     {.14, .10, .06, .08, .10, .10}, .1},
    {"wood_16mm",                       {.18, .12, .10, .09, .08, .07}, .1},
    {"wooden_lining",                   {.27, .23, .22, .15, .10, .07}, .15},
    {"plywood_thin",                    {.42, .21, .10, .08, .06, .06}, .1},
    {"carpet_thin",                     {.02, .04, .08, .20, .35, .40}, .15},
    {"carpet_tufted_9m",                {.08, .08, .30, .60, .75, .80}, .15},
    {"curtains_cotton_0.5",             {.30, .45, .65, .56, .59, .71}, .3},
    {"chairs_upholstered_cloth",        {.44, .60, .77, .89, .82, .70}, .6},
    {"perforated_gypsum_board",         {.30, .69, 1.0, .81, .66, .62}, .15},
    {"ceiling_perforated_gypsum_board", {.45, .55, .60, .90, .86, .75}, .15},
    {"panel_fabric_covered_8pcf",       {.21, .66, 1.0, 1.0, .97, .98}, .15},
    {"reflector",                       {.05, .05, .05, .05, .05, .05}, .1},
    {"absorber",                        {.95, .95, .95, .95, .95, .95}, .1},
};
// clang-format on

constexpr std::string_view kPlasterboardsOtherName = "gypsum_board";

std::vector<Material> all_materials() {
  std::vector<Material> all;
  for (const Entry& entry : kEntries) {
    Material material{entry.name, {}, rising_scattering(entry.scattering_at_1khz)};
    material.absorption.fill(entry.absorption.back());
    std::ranges::copy(entry.absorption, material.absorption.begin());
    all.push_back(material);
  }
  return all;
}

}  // namespace

const Material* builtin_material(std::string_view name) {
  static const std::vector<Material> all = all_materials();
  if (name == kPlasterboardsOtherName) name = "plasterboard";
  const auto found = std::ranges::find(all, name, &Material::name);
  return found == all.end() ? nullptr : &*found;
}

std::vector<std::string> builtin_material_names() {
  std::vector<std::string> names;
  for (const Entry& entry : kEntries) names.emplace_back(entry.name);
  return names;
}

BandValues rising_scattering(double at_1khz) {
  BandValues values{};
  for (int band = 0; band < kBands; ++band) {
    values[band] = std::clamp(at_1khz * std::sqrt(band_centre_hz(band) / 1000),
                              std::min(0.05, at_1khz), std::max(0.9, at_1khz));
  }
  return values;
}

Material unknown_material() {
  Material material{"unknown", {}, rising_scattering(0.2)};
  material.absorption.fill(0.15);
  return material;
}

}  // namespace echofield::sim
