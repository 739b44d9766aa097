#include "io/job/job_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "io/job/generators.hpp"
#include "io/job/keys.hpp"
#include "io/job/reader.hpp"
#include "io/materials/materials.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

using Kind = Value::Kind;

constexpr std::string_view kStores[] = {"waveforms", "echograms", "parameters"};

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

/// A built-in name, the absorption alone, or a table of either and the scattering.
sim::Material as_material(const Value& value) {
  const std::string surface = quote(value.key);
  const bool table = value.kind == Kind::table;
  const std::vector<std::string> keys{"absorption", "scattering"};
  for (const Value& item : value.items) {
    if (table && item.key != keys[0] && item.key != keys[1]) {
      item.fail(fmt::format("unknown key {} in the material of {}{}; it has {}", quote(item.key),
                            surface, suggest(item.key, keys), fmt::join(keys, " and ")));
    }
  }
  const Value* absorption = table ? value.find("absorption") : &value;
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
        fmt::format("{{ absorption = [{}], scattering = [{}] }}",
                    fmt::join(material.absorption, ", "), fmt::join(material.scattering, ", ")));
  }
}

std::vector<Point> read_points(Reader& reader, const std::string& key, bool sources) {
  const Value* list = reader.take(key);
  if (list == nullptr) return {};
  if (list->kind != Kind::list || list->items.empty() || list->items[0].kind != Kind::list) {
    list->fail(
        fmt::format("{} must be a list of one or more points, as in [[1.2, 1.1, 1.5]]", key));
  }
  if (list->items.size() > kMaxPoints) {
    list->fail(fmt::format("{} has more than {} points, the limit", key, kMaxPoints));
  }
  std::vector<Point> points;
  std::string toml = "[\n";
  for (const Value& item : list->items) {
    const std::string name = point_name(sources, points.size());
    points.push_back({name, as_point(item, fmt::format("{} in {}", name, key)), item.place});
    toml += fmt::format("  {},\n", toml_point(points.back().position_m));
  }
  reader.write(key, toml + "]");
  return points;
}

std::vector<double> read_angles(Reader& reader, const std::string& key) {
  const Value* value = reader.take(key);
  if (value == nullptr) return {};
  std::vector<double> angles_deg;
  for (const Value& item : value->items) angles_deg.push_back(as_number(item, key, {-360, 360}));
  if (angles_deg.empty()) angles_deg.push_back(as_number(*value, key, {-360, 360}));
  reader.write(key, fmt::format("[{}]", fmt::join(angles_deg, ", ")));
  return angles_deg;
}

void read_shoebox(Reader& reader, const Value& value, JobFile& job) {
  const Vec3d size = as_point(value, "scene.shoebox");
  const auto [shortest, longest] = std::minmax({size.x, size.y, size.z});
  if (shortest < sim::kMinSeparationM || longest < sim::kMinSceneSizeM ||
      longest > sim::kMaxSceneSizeM) {
    value.fail(fmt::format(
        "scene.shoebox is {}; it is in metres, each side must be at least {} and the longest {} to "
        "{}",
        toml_point(size), sim::kMinSeparationM, sim::kMinSceneSizeM, sim::kMaxSceneSizeM));
  }
  job.shoebox_m = size;
  reader.write("scene.shoebox", toml_point(size));
  // Saying what holds anyway does no harm.
  for (const auto& [key, word] : {std::pair{"scene.units", "m"}, std::pair{"scene.up", "z"}}) {
    if (reader.peek(key) != nullptr && reader.peek(key)->text == word) reader.take(key);
  }
}

void read_given_scene(Reader& reader, JobFile& job) {
  if (const Value* shoebox = reader.take("scene.shoebox")) {
    read_shoebox(reader, *shoebox, job);
  } else {
    job.mesh = reader.path("scene.mesh");
    const std::vector<std::string> units{"m", "cm", "mm", "in", "ft"};
    job.frame.units = units[reader.choice("scene.units", units)];
    const std::vector<std::string> axes{"z", "y"};
    job.frame.up = axes[reader.choice("scene.up", axes)];
  }
  job.materials_file = reader.path("scene.materials");
  read_materials_section(reader, job);

  job.positions_file = reader.path("positions.file");
  job.positions.sources = read_points(reader, "positions.sources", true);
  job.positions.receivers = read_points(reader, "positions.receivers", false);
  for (std::size_t i = 0; i < kAngleKeys.size(); ++i)
    job.angles_deg[i] = read_angles(reader, kAngleKeys[i]);
  if (const Value* grid = reader.peek("positions.grid")) {
    if (!job.positions.receivers.empty()) {
      grid->fail("give positions.receivers or positions.grid, not both");
    }
    read_grid(reader, job.grid.emplace(), 0);
  }
}

void read_scene(const Value& document, Reader& reader, JobFile& job) {
  const Value* given = nullptr;
  for (const char* key : {"scene.mesh", "scene.shoebox", "scene.generator"}) {
    const Value* value = reader.peek(key);
    if (value == nullptr) continue;
    if (given != nullptr) {
      value->fail(fmt::format("[scene] has both {} and {}; give one", given->key, value->key));
    }
    given = value;
  }
  if (given == nullptr) document.fail("[scene] needs one of mesh, shoebox and generator");
  if (given->key == "generator") {
    read_generator(reader, job);
  } else {
    read_given_scene(reader, job);
  }
}

void read_response(Reader& reader, JobFile& job) {
  sim::Response& response = job.settings.response;
  const Value* format = reader.peek("response.format");
  const Value* order = reader.peek("response.order");
  const std::size_t kind = reader.choice("response.format", {"mono", "ambisonic", "binaural"});
  // A format given on the command line sets aside what the file says of its own.
  const auto displaced = [&](const Value* value) {
    return value != nullptr && format != nullptr && format->overridden && !value->overridden;
  };
  if (kind == 1) {
    response.ambisonic_order = reader.whole("response.order", 1, 1, sim::kMaxAmbisonicOrder);
  } else if (displaced(order) ||
             (order != nullptr && order->kind == Kind::integer && order->integer == 0)) {
    reader.take("response.order");
  }
  response.binaural = kind == 2;
  if (response.binaural) {
    job.hrtf = reader.path("response.hrtf");
  } else if (displaced(reader.peek("response.hrtf"))) {
    reader.take("response.hrtf");
  }
  response.sample_rate = reader.whole("response.sample_rate", response.sample_rate,
                                      sim::kMinSampleRate, sim::kMaxSampleRate);
  if (reader.peek("response.seconds") != nullptr) {
    reader.number("response.seconds", response.seconds.emplace(), {0.001, sim::kMaxSeconds});
  }
  if (reader.peek("response.crop") != nullptr) {
    reader.flag("response.crop", response.crop);
  }
  job.store =
      static_cast<Store>(reader.choice("response.store", {std::begin(kStores), std::end(kStores)}));
}

}  // namespace

std::string_view store_name(Store store) { return kStores[static_cast<int>(store)]; }

JobFile parse_job(std::string_view text, const std::string& name,
                  const std::filesystem::path& folder, std::span<const std::string> overrides) {
  Value document = parse_document(text, name);
  for (const std::string& assignment : overrides) apply_override(document, assignment);
  check_keys_known(document);

  JobFile job;
  job.name = name;
  Reader reader(document, folder);
  sim::Settings& settings = job.settings;
  settings.seed = reader.whole("seed", 0, 0, std::numeric_limits<std::int64_t>::max());
  read_scene(document, reader, job);
  reader.flag("air.absorption", settings.air.absorption);
  reader.number("air.temperature_c", settings.air.temperature_c, {-50, 60});
  reader.number("air.humidity_percent", settings.air.humidity_percent, {0, 100});
  if (reader.peek("solver.rays") != nullptr) {
    settings.solver.rays = reader.whole("solver.rays", 0, 1, sim::kMaxRays);
  }
  settings.solver.image_order =
      reader.whole("solver.image_order", settings.solver.image_order, 0, sim::kMaxImageOrder);
  reader.flag("solver.diffraction", settings.solver.diffraction);
  read_response(reader, job);
  check_keys_used(document, reader.used());

  for (const std::string& key : reader.used()) {
    if (const Value* value = reader.peek(key)) job.places[key] = value->place;
  }
  if (const Value* grid = reader.peek("positions.grid")) job.places["positions.grid"] = grid->place;
  job.text = reader.text();
  job.text_without_paths = reader.text_without_paths();
  return job;
}

std::string JobFile::place(const std::string& key) const {
  const auto found = places.find(key);
  return found == places.end() ? name : found->second;
}

}  // namespace echofield::io
