#include "sim/analysis/analysis.hpp"

#include <algorithm>

#include "sim/analysis/octave_bank.hpp"
#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

constexpr double kRate = 16000;

/// A tone at each octave's centre: every band decays as an exact exponential.
std::vector<float> tones(double time_s, double seconds, double rate = kRate) {
  std::vector<float> samples(static_cast<std::size_t>(seconds * rate));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double t = static_cast<double>(i) / rate;
    for (int band = 0; band < kReportedBands; ++band) {
      samples[i] += std::cos(2 * kPi * band_centre_hz(band) * t) * std::pow(10, -3 * t / time_s);
    }
  }
  return samples;
}

/// White noise that decays from a level of 0 dB, over steady white noise.
std::vector<float> noisy_decay(double time_s, double seconds, double floor_db, int seed) {
  Random random = Random(1).stream(seed);
  std::vector<float> samples(static_cast<std::size_t>(seconds * kRate));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    Random both = random.stream(i);
    samples[i] = both.normal() * std::pow(10, -3 * static_cast<double>(i) / kRate / time_s);
    samples[i] += both.normal() * std::pow(10, floor_db / 20);
  }
  return samples;
}

double clarity_db(double limit_s, double time_s) {
  return 10 * std::log10(std::pow(10, 6 * limit_s / time_s) - 1);
}

void check_exponential(const Analysis& analysis, double time_s) {
  for (int index = 0; index < kReportedBands; ++index) {
    CAPTURE(index);
    const BandAnalysis& band = analysis.bands[index];
    CHECK(band.t20_s.value == Approx(time_s).epsilon(0.01));
    CHECK(band.t30_s.value == Approx(time_s).epsilon(0.01));
    CHECK(band.edt_s.value == Approx(time_s).epsilon(0.02));
    // Cutting a tone spreads a little of it into the next octave.
    CHECK(band.c50_db.value == Approx(clarity_db(0.05, time_s)).margin(0.3));
    CHECK(band.c80_db.value == Approx(clarity_db(0.08, time_s)).margin(0.3));
    CHECK(band.d50.value == Approx(1 - std::pow(10, -0.3 / time_s)).margin(0.02));
    // The curve is on time to within a quarter of the lowest band's period.
    CHECK(analysis.decay_db(index, time_s / 2) == Approx(-30).margin(0.002 * 60 / time_s));
    CHECK(analysis.decay_db(index, time_s * 1.25) == Approx(-75).margin(1));
  }
}

}  // namespace

TEST_CASE("octave filters pass their centre, and halve the power at their edges") {
  const double rate = GENERATE(16000.0, 192000.0);
  const auto half_second = static_cast<std::int64_t>(rate / 2);
  for (const int band : {0, 5}) {
    for (const auto& [octaves, power] :
         {std::pair{0.0, 1.0}, {-0.5, 0.5}, {0.5, 0.5}, {-2.0, 0.0}}) {
      std::vector<double> tone(2 * half_second);
      for (std::int64_t i = 0; i < std::ssize(tone); ++i) {
        tone[i] = std::sin(2 * kPi * band_centre_hz(band) * std::exp2(octaves) * i / rate);
      }
      const double energy = OctaveBank(rate).energies(tone, 0, 0, half_second, 2)[band][1];
      CHECK(2 * energy / half_second == Approx(power).epsilon(0.01).margin(1e-5));
    }
  }
}

TEST_CASE("an exponential decay gives its closed forms, however much of it there is") {
  const double time_s = GENERATE(0.3, 1.5);
  // T30 needs 38 dB, and the lowest filter's delay keeps back up to 2 dB.
  const double length_db = GENERATE(42, 60, 200);
  CAPTURE(time_s, length_db);
  check_exponential(analyze(tones(time_s, time_s * length_db / 60), kRate), time_s);
}

TEST_CASE("rate, level, offset and silence at either end change nothing") {
  const auto [rate, gain, offset] = GENERATE(
      table<double, float, float>({{12000, 1e-20F, 0}, {44100, -1e20F, 0}, {96000, 0.1F, 0.2F}}));
  std::vector<float> samples = tones(0.6, 0.5, rate);
  samples.insert(samples.begin(), 6001, 0);
  samples.insert(samples.end(), 30000, 0);
  for (float& sample : samples) sample = sample * gain + offset;
  const Analysis analysis = analyze(samples, rate);
  CHECK(analysis.onset_s == Approx(6001 / rate));
  check_exponential(analysis, 0.6);
}

TEST_CASE("two impulses give the ratio of their energies in every band") {
  std::vector<float> samples(8000);
  samples[100] = 1;
  samples[100 + 801] = 0.5;  // just after 50 ms
  for (const BandAnalysis& band : analyze(samples, kRate).bands) {
    CHECK(band.c50_db.value == Approx(6.02).margin(0.01));
    CHECK(band.drr_db.value == Approx(6.02).margin(0.01));
    CHECK(band.c80_db.why_missing == "there is no late sound");
  }
}

TEST_CASE("clarity counts from the first arrival, and DRR from the strongest") {
  std::vector<float> samples(8000);
  samples[100] = 0.5;
  samples[100 + 1000] = 1;
  samples[100 + 4000] = 0.1F;
  for (const BandAnalysis& band : analyze(samples, kRate).bands) {
    CHECK(band.c50_db.value == Approx(10 * std::log10(0.25 / 1.01)).margin(0.01));
    CHECK(band.drr_db.value == Approx(20).margin(0.01));
  }
}

TEST_CASE("a noise floor, faded out or not, leaves the figures as they are without it") {
  const int seed = GENERATE(range(0, 4));
  std::vector<float> noisy = noisy_decay(0.7, 2, -50, seed);
  const std::size_t faded = seed % 2 == 0 ? 0 : noisy.size() / 4;
  for (std::size_t i = 0; i < faded; ++i)
    noisy[noisy.size() - 1 - i] *= static_cast<float>(i) / faded;
  const Analysis with = analyze(noisy, kRate);
  const Analysis without = analyze(noisy_decay(0.7, 2, -300, seed), kRate);
  for (int band = 0; band < kReportedBands; ++band) {
    CAPTURE(seed, band);
    CHECK(with.bands[band].t30_s.value == Approx(without.bands[band].t30_s.value).epsilon(0.03));
    CHECK(with.bands[band].edt_s.value == Approx(without.bands[band].edt_s.value).epsilon(0.01));
    CHECK(with.bands[band].c50_db.value == Approx(without.bands[band].c50_db.value).margin(0.1));
  }
}

TEST_CASE("the slow part of a double decay is not taken for noise") {
  const auto coupled = [](double seconds) {
    std::vector<float> samples = tones(0.3, seconds);
    const std::vector<float> slow = tones(2, seconds);
    for (std::size_t i = 0; i < samples.size(); ++i) samples[i] += 0.1F * slow[i];
    return analyze(samples, kRate).parameters();
  };
  const Parameters whole = coupled(4);
  const Parameters cut = coupled(1.2);
  for (int band = 0; band < kReportedBands; ++band) {
    CHECK(whole.t30_s[band] > 1.5);
    CHECK(cut.t30_s[band] == Approx(whole.t30_s[band]).epsilon(0.01));
  }
}

TEST_CASE("where there is no figure, there is a reason") {
  const BandAnalysis noisy = analyze(noisy_decay(1, 2, -37, 0), kRate).bands[4];
  CHECK_THAT(noisy.t30_s.why_missing, ContainsSubstring("meets the noise"));
  CHECK(noisy.t20_s.value == Approx(1).epsilon(0.06));
  CHECK_THAT(analyze(tones(2, 1), kRate).bands[3].t30_s.why_missing, ContainsSubstring("cut off"));
  CHECK_THAT(analyze(tones(0.05, 1), kRate).bands[0].t30_s.why_missing,
             ContainsSubstring("too short"));
  CHECK_THAT(analyze(tones(1, 1, 11025), 11025).bands[5].c50_db.why_missing,
             ContainsSubstring("sample rate"));

  const std::vector<std::vector<float>> hopeless{{},
                                                 {1},
                                                 {1, NAN},
                                                 std::vector<float>(999),
                                                 std::vector<float>(999, 1),
                                                 noisy_decay(1, 1, 40, 0)};
  for (const auto& samples : hopeless) {
    for (const BandAnalysis& band : analyze(samples, kRate).bands) {
      for (const Figure& figure : {band.t30_s, band.edt_s, band.c50_db, band.d50, band.drr_db}) {
        CHECK(std::isnan(figure.value));
        CHECK_FALSE(figure.why_missing.empty());
      }
    }
  }
}

TEST_CASE("any signal gives a finite figure or a reason, and a curve that never rises") {
  Random random(9);
  for (int trial = 0; trial < 150; ++trial) {
    CAPTURE(trial);
    std::vector<float> samples(1 + random.below(std::int64_t{2} << random.below(13)));
    const double slope = random.uniform(-30, 5) / static_cast<double>(samples.size());
    const double density = std::pow(10, random.uniform(-3, 1));
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (random.uniform() < density) samples[i] = random.normal() * std::exp(slope * i);
    }
    for (const BandAnalysis& band : analyze(samples, std::pow(10, random.uniform(2, 4.5))).bands) {
      REQUIRE(std::is_sorted(band.decay.rbegin(), band.decay.rend()));
      for (const Figure& figure : {band.t30_s, band.edt_s, band.c80_db, band.d50, band.drr_db}) {
        REQUIRE(std::isfinite(figure.value) == figure.why_missing.empty());
      }
    }
  }
}

TEST_CASE("a stray sound before the response is not its onset") {
  const double gap_s = GENERATE(0.04, 0.1, 0.2, 0.8);
  const double time_s = GENERATE(0.3, 2.0);
  const auto [click, harmonic] = GENERATE(table<float, float>({{1, 0}, {12, 0}, {0, 0.125F}}));
  // A sweep long enough for the room keeps its harmonics further off than this.
  if (harmonic > 0 && gap_s < time_s / 4) return;
  // The strongest arrival of all, so shortly before, is direct sound in a large hall.
  if (click > 8 && gap_s < 0.1) return;
  CAPTURE(gap_s, time_s, click, harmonic);
  std::vector<float> response = noisy_decay(time_s, 1.2 * time_s, -300, 0);
  response[0] = 8;
  std::vector<float> clean = noisy_decay(1e-9, 1 + 1.2 * time_s, -70, 1);
  clean[0] = 0;
  std::ranges::transform(response, std::span(clean).subspan(16000), &clean[16000], std::plus());
  std::vector<float> disturbed = clean;
  const auto first = static_cast<std::size_t>((1 - gap_s) * kRate);
  disturbed[first] += click;
  for (std::size_t i = 0; i < response.size(); ++i) disturbed[first + i] += harmonic * response[i];

  const Analysis with = analyze(disturbed, kRate), without = analyze(clean, kRate);
  CHECK(with.onset_s == Approx(1).margin(5e-4));
  for (int band = 0; band < kReportedBands; ++band) {
    CHECK(with.bands[band].edt_s.value == Approx(without.bands[band].edt_s.value).epsilon(0.02));
    CHECK(with.bands[band].c50_db.value == Approx(without.bands[band].c50_db.value).margin(0.2));
  }
}

TEST_CASE("direct sound that stands alone is the onset, unless it is very weak") {
  std::vector<float> samples(1500);
  std::ranges::copy(noisy_decay(1, 1.2, -300, 2), std::back_inserter(samples));
  samples[1500] = 20;
  samples[100] = 6;
  CHECK(analyze(samples, kRate).onset_s == Approx(100.0 / kRate).margin(1e-4));
  samples[100] = 3;
  const Analysis weak = analyze(samples, kRate);
  CHECK(weak.onset_s == Approx(1500.0 / kRate).margin(5e-4));
  CHECK(weak.stray_s.value_or(0) == Approx(100.0 / kRate).margin(1e-4));
}

TEST_CASE("weak direct sound that makes the room ring is the onset, however long before the peak") {
  std::vector<float> samples = noisy_decay(1, 1.2, -300, 2);
  for (std::size_t i = 0; i < 960; ++i) samples[i] *= 0.1F;
  samples[0] = 2;
  samples[960] = 10;
  CHECK(analyze(samples, kRate).onset_s == Approx(0).margin(1e-4));
}

TEST_CASE("a T30 needs 45 dB above the noise, as in ISO 3382-1") {
  CHECK_THAT(analyze(noisy_decay(1, 2, -43, 0), kRate).bands[5].t30_s.why_missing,
             ContainsSubstring("45 dB are needed"));
  CHECK(analyze(noisy_decay(1, 2, -47, 0), kRate).bands[5].t30_s.value == Approx(1).epsilon(0.03));
}
