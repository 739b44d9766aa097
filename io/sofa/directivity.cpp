#include "io/sofa/directivity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/sofa/variable.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

constexpr std::string_view kConvention = "FreeFieldDirectivityTF";
constexpr std::size_t kMaxDirections = 70'000;

/// The mean of the energies that were measured in each direction.
class DirectionMeans {
 public:
  /// Returns how many directions there are.
  std::size_t add(Vec3d direction, const BandValues& energies) {
    const auto step = [](double x) { return std::lround(1e4 * x); };
    Sum& sum = sums_[{step(direction.x), step(direction.y), step(direction.z)}];
    sum.direction = direction;
    sum.count += 1;
    for (int band = 0; band < kBands; ++band) sum.energies[band] += energies[band];
    return sums_.size();
  }

  sim::MeasuredDirectivity means() const {
    sim::MeasuredDirectivity measured;
    for (const auto& [key, sum] : sums_) {
      measured.directions.push_back(sum.direction);
      for (double& energy : measured.energies.emplace_back(sum.energies)) energy /= sum.count;
    }
    return measured;
  }

 private:
  struct Sum {
    Vec3d direction;
    BandValues energies{};
    double count = 0;
  };
  std::map<std::array<long, 3>, Sum> sums_;
};

/// The octave of each frequency, or -1.
std::vector<int> octaves_of(const hdf5::File& file, std::int64_t count) {
  sofa::Variable hz(file, "N", "N");
  if (hz.size('N') != count) hz.fail("it must have one frequency for each column of Data.Real");
  hz.read();
  std::vector<int> bands;
  for (std::int64_t n = 0; n < count; ++n) {
    const double octaves = std::log2(hz(n) / band_centre_hz(0));
    bands.push_back(
        octaves > -0.5 && octaves < kBands - 0.5 ? static_cast<int>(std::lround(octaves)) : -1);
  }
  return bands;
}

/// An octave without sound takes the pattern of the nearest that has some.
void fill_silent_octaves(sim::MeasuredDirectivity& measured, const sofa::Variable& data) {
  BandValues totals{};
  for (const BandValues& energies : measured.energies) {
    for (int band = 0; band < kBands; ++band) totals[band] += energies[band];
  }
  for (int band = 0; band < kBands; ++band) {
    int nearest = -kBands;
    for (int other = 0; other < kBands; ++other) {
      if (totals[other] > 0 && std::abs(other - band) < std::abs(nearest - band)) nearest = other;
    }
    if (nearest < 0) data.fail("it is silent from 90 Hz to 22 kHz");
    for (BandValues& energies : measured.energies) energies[band] = energies[nearest];
  }
}

}  // namespace

sim::MeasuredDirectivity read_directivity(const std::filesystem::path& path) {
  const hdf5::File file = hdf5::File::open(path);
  if (const std::string name = sofa::convention_of(file); name != kConvention) {
    file.place().fail(
        fmt::format("its SOFA convention is {}; a source needs {}", quote(name), kConvention));
  }
  sofa::Variable real(file, "Data.Real", "MRN"), imaginary(file, "Data.Imag", "MRN");
  if (real.array().shape().size() != 3 || real.array().shape() != imaginary.array().shape())
    real.fail("like Data.Imag, it must be measurements × receivers × frequencies");
  const std::int64_t measurements = real.size('M'), receivers = real.size('R');
  const std::vector<int> bands = octaves_of(file, real.size('N'));
  const sofa::Pose listener(file, "Listener", measurements), source(file, "Source", measurements);
  const sofa::Points microphones(file, "ReceiverPosition", 'R', receivers, measurements, {});
  real.read();
  imaginary.read();

  DirectionMeans sums;
  for (std::int64_t m = 0; m < measurements; ++m) {
    const sim::Axes<double> array_axes = listener.axes(m), source_axes = source.axes(m);
    const Vec3d centre = listener.position(m) - source.position(m);
    for (std::int64_t r = 0; r < receivers; ++r) {
      const Vec3d own = norm(centre) > 0 ? microphones(m, r) : microphones.nonzero(m, r);
      const Vec3d offset = source_axes.own(centre + array_axes.in_room(own));
      if (!(norm(offset) > 0)) {
        file.place().fail(fmt::format(
            "receiver {} has no direction: see ReceiverPosition and SourcePosition", r));
      }
      // The energies are referred to one metre.
      BandValues energies{};
      for (std::int64_t n = 0; n < std::ssize(bands); ++n) {
        const double re = real(m, r, n), im = imaginary(m, r, n);
        if (bands[n] >= 0) energies[bands[n]] += (re * re + im * im) * dot(offset, offset);
      }
      if (sums.add(normalized(offset), energies) > kMaxDirections)
        real.fail(fmt::format("it has more than {} directions, the limit", kMaxDirections));
    }
  }
  sim::MeasuredDirectivity measured = sums.means();
  fill_silent_octaves(measured, real);
  return measured;
}

}  // namespace echofield::io
