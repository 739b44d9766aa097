#include "learn/heatmap/reference.hpp"

#include "learn/heatmap/features.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;

namespace {

constexpr int kRate = 16000;

/// A click and noise that falls by 60 dB in half a second.
std::vector<float> response(float level, int leading_zeros) {
  Random random(1);
  std::vector<float> samples(leading_zeros + kRate);
  for (int i = 0; i < kRate; ++i) {
    samples[leading_zeros + i] =
        level * static_cast<float>(i == 0 ? 20 : random.normal() * std::pow(10, -6.0 * i / kRate));
  }
  return samples;
}

}  // namespace

TEST_CASE("a reference is the same at any level, and after any silence") {
  const auto plain = describe_reference(sim::analyze(response(1, 100), kRate));
  const auto other = describe_reference(sim::analyze(response(1e-4F, 7777), kRate));
  REQUIRE(plain);
  REQUIRE(other);
  CHECK(plain->borrowed == 0);
  CHECK(plain->figures[map_channel(kT30, 5)] == Approx(0.5).epsilon(0.05));
  CHECK(plain->decay_db[5][3] - plain->decay_db[5][2] == Approx(-18).margin(1.5));
  CHECK(test::largest_difference(plain->figures, other->figures) < 0.05);
  CHECK(test::largest_difference(plain->decay_db[3], other->decay_db[3]) < 0.05);
}

TEST_CASE("missing figures come from T20, then from the nearest band, then from EDT") {
  sim::Analysis analysis = sim::analyze(response(1, 100), kRate);
  analysis.bands[0] = {};
  analysis.bands[3].t30_s = {};
  auto sound = describe_reference(analysis);
  REQUIRE(sound);
  CHECK(sound->borrowed == 5);
  CHECK(sound->figures[map_channel(kT30, 3)] == Approx(analysis.bands[3].t20_s.value));
  CHECK(sound->figures[map_channel(kC50, 0)] == Approx(analysis.bands[1].c50_db.value));
  CHECK(sound->decay_db[0] == sound->decay_db[1]);

  for (sim::BandAnalysis& band : analysis.bands) band.t30_s = band.t20_s = {};
  sound = describe_reference(analysis);
  REQUIRE(sound);
  CHECK(sound->figures[map_channel(kT30, 3)] == Approx(analysis.bands[3].edt_s.value));
}

TEST_CASE("silence is no reference") {
  CHECK_FALSE(describe_reference(sim::analyze(std::vector<float>(kRate), kRate)));
}

TEST_CASE("scaling a reference's direct sound is like scaling it in the waveform") {
  std::vector<float> loud = response(1, 100);
  const std::vector<float> quiet = loud;
  loud[100] *= 8;
  const auto describe = [](const std::vector<float>& samples) {
    return describe_reference(sim::analyze(samples, kRate)).value();
  };
  const ReferenceSound scaled = with_direct_scaled(describe(loud), 1.0F / 64);
  const ReferenceSound expected = describe(quiet);
  // In the highest octave the click is shortest, and most of the direct window's energy.
  for (const int quantity : {kC50, kDrr}) {
    const int channel = map_channel(quantity, 5);
    CHECK(scaled.figures[channel] == Approx(expected.figures[channel]).margin(1));
  }
  CHECK(scaled.decay_db[5][2] == Approx(expected.decay_db[5][2]).margin(1));
}
