#include "io/maps/maps_file.hpp"

#include "io/dataset/version.hpp"
#include "io/hdf5/hdf5.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

const std::string kFormat = "echofield maps";

bool holds_maps(const std::filesystem::path& path) {
  try {
    constexpr std::size_t kArrays = 7 + learn::kQuantities.size();
    const hdf5::File file = hdf5::File::open(path);
    return file.attribute<std::string>("format") == kFormat && file.names().size() == kArrays;
  } catch (const InputError&) {
    return false;
  }
}

template <class Value>
std::vector<double> tabulate(int count, const Value& value) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = value(i);
  return values;
}

void fill_maps(hdf5::File& file, const learn::Heatmap& heatmap, const learn::FloorMap& map,
               Vec3d source, std::span<const Vec3d> receivers, std::optional<sim::Beam> beam) {
  const learn::PixelGrid& grid = heatmap.grid;
  const auto write = [&](const std::string& name, const auto& values, const std::string& units,
                         const hdf5::Shape& shape = {}) {
    file.write(name, values, shape).set_attribute("units", units);
  };
  file.set_attribute("format", kFormat);
  file.set_attribute("format_version", kMapsFormatVersion);
  file.set_attribute("version", std::string(program_version()));
  file.set_attribute("height_m", map.height_m);
  if (beam) file.set_attribute("beam_azimuth_deg", beam->azimuth_deg);
  write("x", tabulate(grid.columns, [&](int column) { return grid.x_m(column); }), "m");
  write("y", tabulate(grid.rows, [&](int row) { return grid.y_m(row); }), "m");
  write("bands", tabulate(kReportedBands, band_centre_hz), "Hz");
  write("source", tabulate(3, [&](int axis) { return source[axis]; }), "m");
  const int count = static_cast<int>(receivers.size());
  write("receivers", tabulate(3 * count, [&](int i) { return receivers[i / 3][i % 3]; }), "m",
        {count, 3});
  file.write("inside", map.inside, {grid.rows, grid.columns});
  file.write("wall", map.wall, {grid.rows, grid.columns});
  for (int q = 0; q < std::ssize(learn::kQuantities); ++q) {
    std::vector<float> values;
    for (int band = 0; band < kReportedBands; ++band) {
      const std::vector<float> plane = heatmap.plane(learn::map_channel(q, band));
      values.insert(values.end(), plane.begin(), plane.end());
    }
    const learn::Quantity& quantity = learn::kQuantities[q];
    write(std::string(quantity.key), values, quantity.is_time ? "s" : "dB",
          {kReportedBands, grid.rows, grid.columns});
  }
}

}  // namespace

Replaces earlier_maps() { return {"a file of maps as echofield wrote it", holds_maps}; }

void write_maps(const std::filesystem::path& path, const learn::Heatmap& heatmap,
                const learn::FloorMap& map, Vec3d source, std::span<const Vec3d> receivers,
                std::optional<sim::Beam> beam) {
  StagedFile(path, earlier_maps()).write([&](const std::filesystem::path& staged) {
    hdf5::File file = hdf5::File::create(staged);
    fill_maps(file, heatmap, map, source, receivers, beam);
    file.close();
  });
}

}  // namespace echofield::io
