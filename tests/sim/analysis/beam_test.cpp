#include "sim/analysis/beam.hpp"

#include "sim/analysis/analysis.hpp"
#include "sim/core/random.hpp"
#include "sim/signal/harmonics.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;

TEST_CASE("a beam has the energy vector of second-order max-rE, and decodes plane waves") {
  const Beam beam{72};
  CHECK(beam.amplitude(beam.axis()) == Approx(1));
  Random random(1);
  double energy = 0, along = 0;
  for (int i = 0; i < 20000; ++i) {
    const Vec3d from = normalized(Vec3d{random.normal(), random.normal(), random.normal()});
    const double amplitude = beam.amplitude(from);
    energy += amplitude * amplitude;
    along += amplitude * amplitude * dot(from, beam.axis());
    if (i >= 20) continue;
    std::array<float, 9> wave{};
    const Vec3f unit = from.as<float>();
    for (int c = 0; c < 9; ++c) wave[c] = harmonic(c, unit.x, unit.y, unit.z);
    CHECK(beam.signal(wave, 1)[0] == Approx(amplitude).margin(1e-5));
  }
  CHECK(along / energy == Approx(std::sqrt(0.6)).margin(0.01));
}

TEST_CASE("a beam's C50 from the echogram is that of the beamformed waveform") {
  // Off every plane of symmetry, where paths of one length would add in amplitude.
  std::vector<Vec3d> receivers;
  receivers.reserve(12);
  for (int i = 0; i < 12; ++i) receivers.push_back({2.5 + 0.4 * i, 0.3 + 0.11 * i, 0.7 + 0.02 * i});
  const Traced traced =
      test::trace(test::scene_of(test::l_shaped_mesh(8, 2, 3), test::uniform_material(0.15, 0.4),
                                 {{0.7, 1.63, 1.2}}, receivers));
  std::vector<double> means_db;
  for (const Beam beam : {Beam{180}, Beam{72}, Beam{0}}) {
    const std::vector<Parameters> measured = beam.measure(traced.echograms);
    double sum_db = 0, difference_db = 0;
    for (std::size_t row = 0; row < receivers.size(); ++row) {
      const std::vector<float> samples =
          test::render(traced.echograms, row, {.ambisonic_order = 2});
      const Analysis heard = analyze(beam.signal(samples, samples.size() / 9), 24000);
      sum_db += measured[row].c50_db[5];
      difference_db += measured[row].c50_db[5] - heard.bands[5].c50_db.value;
    }
    CHECK(difference_db / 12 == Approx(0).margin(0.5));
    means_db.push_back(sum_db / 12);
  }
  CHECK(means_db.front() > means_db.back() + 3);
}
