#include "io/job/material_keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/job/generators.hpp"
#include "io/materials/materials.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

using Kind = Value::Kind;

/// One number for all bands, or one for each octave from 125 Hz.
BandValues as_coefficients(const Value& value, const std::string& what) {
  const bool list = value.kind == Kind::list;
  if (list && (value.items.size() < kReportedBands || value.items.size() > kBands)) {
    value.fail(fmt::format("{} is {}; it must be one number, or 6 to 8 for the octaves from 125 Hz",
                           what, value.describe()));
  }
  BandValues values{};
  for (int band = 0; band < kBands; ++band) {
    const Value& item =
        list ? value.items[std::min<std::size_t>(band, value.items.size() - 1)] : value;
    const std::string name = list ? fmt::format("{} at {} Hz", what, band_centre_hz(band)) : what;
    values[band] = as_number(item, name, {-HUGE_VAL, HUGE_VAL});
    if (values[band] < 0 || values[band] > 1) {
      item.fail(fmt::format("{} {}", name, coefficient_fault(values[band])));
    }
  }
  return values;
}

/// A built-in name, the absorption alone, or a table of either and the other coefficients.
sim::Material as_material(const Value& value) {
  const std::string surface = quote(value.key);
  check_table_keys(value, "the material of " + surface,
                   {"absorption", "scattering", "transmission"});
  const Value* absorption = value.kind == Kind::table ? value.find("absorption") : &value;
  if (absorption == nullptr)
    value.fail(fmt::format("the material of {} has no absorption", surface));
  sim::Material material;
  if (absorption->kind == Kind::text) {
    material = as_builtin(*absorption, "the material of " + surface);
  } else {
    material.absorption = as_coefficients(*absorption, "absorption of " + surface);
    material.scattering.fill(kDefaultScattering);
  }
  if (const Value* scattering = value.find("scattering")) {
    material.scattering = as_coefficients(*scattering, "scattering of " + surface);
  }
  material.name = value.key;
  if (const Value* transmission = value.find("transmission")) {
    material.transmission = as_coefficients(*transmission, "transmission of " + surface);
    if (const auto fault = transmission_fault(material)) transmission->fail(*fault);
  }
  return material;
}

void read_materials_section(Reader& reader, JobFile& job) {
  const Value* section = reader.take("materials");
  if (section == nullptr) return;
  if (section->kind != Kind::table) {
    section->fail("materials must be a section (did you mean \"scene.materials\", for a file?)");
  }
  for (const Value& value : section->items) {
    const sim::Material& material = job.materials.emplace_back(as_material(value));
    job.places["materials." + value.key] = value.place;
    reader.write(
        "materials", toml_string(value.key),
        fmt::format("{{ absorption = [{}], scattering = [{}]{} }}",
                    fmt::join(material.absorption, ", "), fmt::join(material.scattering, ", "),
                    material.transmits() ? fmt::format(", transmission = [{}]",
                                                       fmt::join(material.transmission, ", "))
                                         : ""));
  }
}

void read_target_times(Reader& reader, const Value& value, Fit& fit) {
  const bool list = value.kind == Kind::list;
  if (list && value.items.size() != kReportedBands) {
    value.fail(
        fmt::format("fit.t30_s is {}; it must be one number, or 6 for the octaves from 125 Hz",
                    value.describe()));
  }
  for (int band = 0; band < kReportedBands; ++band)
    fit.t30_s[band] = as_number(list ? value.items[band] : value, "fit.t30_s", {0.001, 1000});
  reader.write("fit.t30_s", fmt::format("[{}]", fmt::join(fit.t30_s, ", ")));
}

void read_fit_section(Reader& reader, JobFile& job) {
  const Value* section = reader.peek("fit");
  if (section == nullptr) return;
  Fit& fit = job.fit.emplace();
  fit.rir = reader.path("fit.rir");
  const Value* times = reader.take("fit.t30_s");
  if (fit.rir.has_value() == (times != nullptr)) section->fail("[fit] needs one of t30_s and rir");
  if (times != nullptr) read_target_times(reader, *times, fit);
  for (const auto& [key, point] :
       {std::pair{"fit.source", &fit.source}, std::pair{"fit.receiver", &fit.receiver}}) {
    if (const Value* value = reader.take(key))
      reader.write(key, toml_point(point->emplace(as_point(*value, key))));
  }
  fit.surfaces = reader.names("fit.surfaces");
}

}  // namespace

void read_material_keys(Reader& reader, JobFile& job) {
  read_materials_section(reader, job);
  read_fit_section(reader, job);
}

}  // namespace echofield::io
