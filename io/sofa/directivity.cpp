#include "io/sofa/directivity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/hdf5/hdf5.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

constexpr std::string_view kConvention = "FreeFieldDirectivityTF";
constexpr std::int64_t kMaxDirections = 70'000, kMaxValues = 100'000'000;

std::vector<double> finite_values(const hdf5::Array& array) {
  if (array.row_size() > kMaxValues / std::max<std::int64_t>(array.rows(), 1))
    array.place().fail(fmt::format("it has more than {} values, the limit", kMaxValues));
  std::vector<double> values = array.read<double>(0, array.rows());
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    array.place().fail("it holds values that are not finite");
  return values;
}

/// Those of the first measurement, if each has its own.
std::vector<Vec3d> directions_of(const hdf5::Array& positions, std::int64_t count) {
  if (positions.shape().size() < 2 || positions.rows() != count || positions.shape()[1] != 3 ||
      positions.row_size() == 0)
    positions.place().fail("it must have three coordinates for each receiver");
  const bool spherical = positions.has_attribute("Type") &&
                         lower_case(positions.attribute<std::string>("Type")) == "spherical";
  const std::vector<double> values = finite_values(positions);
  const std::int64_t step = positions.row_size() / 3;
  std::vector<Vec3d> directions;
  for (std::int64_t i = 0; i < count; ++i) {
    const Vec3d given{values[3 * i * step], values[(3 * i + 1) * step], values[(3 * i + 2) * step]};
    const Vec3d offset = spherical ? sim::Bearing{given.x, given.y, 1}.offset() : given;
    if (!(norm(offset) > 0)) positions.place().fail(fmt::format("receiver {} has no direction", i));
    directions.push_back(normalized(offset));
  }
  return directions;
}

}  // namespace

sim::MeasuredDirectivity read_directivity(const std::filesystem::path& path) {
  const hdf5::File file = hdf5::File::open(path);
  if (!file.has_attribute("SOFAConventions")) file.place().fail("it is not a SOFA file");
  if (const auto name = file.attribute<std::string>("SOFAConventions"); name != kConvention) {
    file.place().fail(
        fmt::format("its SOFA convention is {}; a source needs {}", quote(name), kConvention));
  }
  const hdf5::Array real = file.array("Data.Real"), imaginary = file.array("Data.Imag");
  const hdf5::Shape& shape = real.shape();
  if (shape.size() != 3 || shape != imaginary.shape() || shape[1] > kMaxDirections) {
    real.place().fail(
        fmt::format("like Data.Imag, it must be measurements × up to {} receivers × frequencies",
                    kMaxDirections));
  }
  const std::vector<double> hz = finite_values(file.array("N"));
  if (hz.empty() || std::ssize(hz) != shape[2]) {
    file.array("N").place().fail("it must have one frequency for each column of Data.Real");
  }

  sim::MeasuredDirectivity measured{directions_of(file.array("ReceiverPosition"), shape[1]),
                                    std::vector<BandValues>(shape[1])};
  BandValues totals{};
  for (const hdf5::Array* part : {&real, &imaginary}) {
    const std::vector<double> values = finite_values(*part);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double octaves = std::log2(hz[i % hz.size()] / band_centre_hz(0));
      if (!(octaves > -0.5 && octaves < kBands - 0.5)) continue;
      measured.energies[i / hz.size() % shape[1]][std::lround(octaves)] += values[i] * values[i];
      totals[std::lround(octaves)] += values[i] * values[i];
    }
  }
  // An octave without sound takes the pattern of the nearest that has some.
  for (int band = 0; band < kBands; ++band) {
    int nearest = -kBands;
    for (int other = 0; other < kBands; ++other) {
      if (totals[other] > 0 && std::abs(other - band) < std::abs(nearest - band)) nearest = other;
    }
    if (nearest < 0) real.place().fail("it is silent from 90 Hz to 22 kHz");
    for (BandValues& energies : measured.energies) energies[band] = energies[nearest];
  }
  return measured;
}

}  // namespace echofield::io
