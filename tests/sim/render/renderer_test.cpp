#include <complex>

#include "sim/core/random.hpp"
#include "sim/render/cosine_transform.hpp"
#include "sim/signal/harmonics.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;
using namespace echofield::test;

namespace {

std::complex<double> spectrum_at(std::span<const float> samples, double cycles_per_sample) {
  std::complex<double> total = 0;
  const std::complex<double> step = std::polar(1.0, -2 * kPi * cycles_per_sample);
  for (std::size_t n = samples.size(); n-- > 0;) total = total * step + double{samples[n]};
  return total;
}

Traced free_field(Vec3d offset) {
  const Vec3d receiver{20, 20, 20};
  return trace(scene_of(shoebox_mesh({40, 40, 40}), uniform_material(1, 0), {receiver + offset},
                        {receiver}));
}

Scene box(Vec3d size, const Material& material) {
  return scene_of(shoebox_mesh(size), material, {{1.2, 1.1, 1.5}},
                  {{3.3, 2.4, 1.6}, {2.1, 3.3, 1.1}});
}

double correlation(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) /
         std::sqrt(energy_of(a) * energy_of(b));
}

}  // namespace

TEST_CASE("the fast cosine transform is the sum that defines it") {
  const int size = GENERATE(128, 256);
  Random random(7);
  std::vector<Lanes> input(size, 0), work(size, 0);
  for (Lanes& value : input) value.set(kLanes - 1, static_cast<float>(random.normal()));
  std::vector<float> out(static_cast<std::size_t>(size) * kLanes);
  const std::vector<CosineEntry> table = cosine_table(size);
  CosineTransform{table.data(), size}([&](int k) { return input[k]; }, {work.data(), 1},
                                      out.data());
  for (int m = 0; m < size; ++m) {
    double total = 0;
    for (int k = 0; k < size; ++k)
      total += input[k][kLanes - 1] * std::cos(kPi * (m + 0.5) * (k + 0.5) / size);
    CHECK(out[(kLanes - 1) * size + m] == Approx(total * std::sqrt(2.0 / size)).margin(1e-5));
  }
}

TEST_CASE("direct sound has amplitude 1/r and delay r/c") {
  const int rate = GENERATE(8000, 24000, 44100, 192000);
  const double distance_m = GENERATE(0.01, 0.3, 2.0, 17.3);
  const std::vector<float> samples =
      render(free_field({0, distance_m, 0}).echograms, 0, {.sample_rate = rate});
  for (const double hz : {0.0, 250.0}) {
    const auto expected = std::polar(1 / distance_m, -2 * kPi * hz * distance_m / kSpeedOfSound);
    CHECK(std::abs(spectrum_at(samples, hz / rate) / expected - 1.0) < 0.015);
  }
  if (distance_m * rate / kSpeedOfSound > 32) {
    const auto expected =
        std::polar(1 / distance_m, -2 * kPi * 0.4 * rate * distance_m / kSpeedOfSound);
    CHECK(std::abs(spectrum_at(samples, 0.4) / expected - 1.0) < 0.005);
  }
}

TEST_CASE("a reflection has amplitude √(1 − α) in each band") {
  Scene scene =
      scene_of(shoebox_mesh({40, 40, 40}), uniform_material(1, 0), {{20, 20, 12}}, {{20, 20, 7}});
  scene.materials[0].absorption = {0.1, 0.6, 0.3, 0.9, 0.2, 0.5, 0.7, 0.4};
  const std::vector<float> samples = render(trace(scene).echograms, 0, {.sample_rate = 48000});
  for (int band = 0; band < kBands; ++band) {
    const double amplitude =
        std::abs(spectrum_at(std::span(samples).subspan(1200), band_centre_hz(band) / 48000));
    CHECK(amplitude * 19 ==
          Approx(std::sqrt(1 - scene.materials[0].absorption[band])).margin(0.01));
  }
}

TEST_CASE("ambisonics is ACN with SN3D") {
  const double azimuth = 2.1, elevation = -0.4;
  const Vec3d from{std::cos(azimuth) * std::cos(elevation), std::sin(azimuth) * std::cos(elevation),
                   std::sin(elevation)};
  const std::vector<float> samples = render(free_field(from).echograms, 0, {.ambisonic_order = 3});
  const std::size_t length = samples.size() / 16;
  for (int n = 0; n <= 3; ++n) {
    for (int m = -n; m <= n; ++m) {
      const int order = std::abs(m);
      const double scale =
          std::sqrt((m == 0 ? 1 : 2) * std::tgamma(n - order + 1) / std::tgamma(n + order + 1));
      const double expected = scale * std::assoc_legendre(n, order, std::sin(elevation)) *
                              (m < 0 ? std::sin(order * azimuth) : std::cos(order * azimuth));
      const auto channel = std::span(samples).subspan((n * n + n + m) * length, length);
      CHECK(spectrum_at(channel, 0).real() == Approx(expected).margin(1e-3));
    }
  }
}

TEST_CASE("a diffuse tail has 1 / (2n + 1) of the energy in each channel of order n") {
  Settings settings = without_air();
  settings.solver.rays = 30000;
  const Traced traced = trace(box({5, 4.5, 4}, uniform_material(0.02, 1)), settings);
  const Response response{.ambisonic_order = 3, .seconds = 1.5};
  const std::vector<float> samples = render(traced.echograms, 0, response);
  const auto tail = [&](int channel) {
    return std::span(samples).subspan(channel * 36000 + 2400, 33600);
  };
  for (int channel = 1; channel < 16; ++channel) {
    const int order = static_cast<int>(std::sqrt(channel));
    CHECK(energy_of(tail(channel)) / energy_of(tail(0)) ==
          Approx(1.0 / (2 * order + 1)).epsilon(0.07));
    for (int other = 0; other < channel; ++other)
      CHECK(std::abs(correlation(tail(channel), tail(other))) < 0.06);
  }
  const std::vector<float> mono = render(traced.echograms, 0, {.seconds = 1.5});
  CHECK(std::equal(mono.begin(), mono.end(), samples.begin()));
}

TEST_CASE("a tail comes from where its rays did") {
  // Only the wall at x = 0 reflects, and all of that is scattered.
  Scene scene =
      scene_of(shoebox_mesh({12, 4, 4}), uniform_material(1, 1), {{1, 2, 2}}, {{9, 2, 2}});
  scene.materials.push_back(uniform_material(0, 1));
  scene.mesh.triangles[10].surface = scene.mesh.triangles[11].surface = 3;
  add_wall(scene.mesh, 8, 1.9, 8, 2.1, 4);  // hides the source
  const std::vector<float> samples =
      render(trace(scene).echograms, 0, {.ambisonic_order = 1, .seconds = 0.1});
  CHECK(correlation(std::span(samples).first(2400), std::span(samples).last(2400)) < -0.95);
}

TEST_CASE("a waveform has its echogram's energy, band by band and to its end") {
  const int rate = GENERATE(16000, 48000);
  Material material = uniform_material(0.02, 0.1);
  material.absorption[2] = 0.04;
  Settings settings = without_air();
  settings.response = {.sample_rate = rate, .seconds = 2};
  const Traced traced = trace(box({30, 4, 3}, material), settings);
  const std::vector<float> samples = render(traced.echograms, 0, settings.response);
  for (const double from_ms : {100, 900, 1700}) {
    const auto part =
        std::span(samples).subspan(static_cast<std::size_t>(from_ms * rate / 1000), rate * 3 / 10);
    for (const int band : {2, 4}) {
      double total = 0;
      int count = 0;
      for (double hz = 0.9 * band_centre_hz(band); hz < 1.2 * band_centre_hz(band);
           hz += 3, ++count) {
        total += std::norm(spectrum_at(part, hz / rate));
      }
      CHECK(db(total / count) ==
            Approx(db(energy_of(traced, 0, band, from_ms, from_ms + 300))).margin(1));
    }
  }
  const Traced white = trace(box({30, 4, 3}, uniform_material(0.02, 0.1)), settings);
  const std::vector<float> end = render(white.echograms, 0, settings.response);
  CHECK(db(energy_of(std::span(end).last(rate / 10))) ==
        Approx(db(energy_of(white, 0, 3, 1900, 2000))).margin(0.3));
}

TEST_CASE("a hard cube's tail is noise, and each receiver's is its own") {
  const Traced traced = trace(box({4, 4, 4}, uniform_material(0.02, 0)));
  const std::vector<float> a = render(traced.echograms, 0, {.seconds = 1});
  const std::vector<float> b = render(traced.echograms, 1, {.seconds = 1});
  // A sweeping echo is a comb whose period shortens slowly, so short windows would correlate.
  for (const int start : {4800, 12000, 19200}) {
    const auto window = std::span(a).subspan(start, 2400);
    for (int lag = 1; lag < 600; ++lag) {
      CHECK(std::abs(correlation(window, std::span(a).subspan(start + lag, 2400))) < 0.1);
      CHECK(std::abs(correlation(window, std::span(b).subspan(start + lag - 300, 2400))) < 0.1);
    }
  }
}

TEST_CASE("a path in the last few samples stays in its own row") {
  const Traced traced = free_field({5, 0, 0});  // at sample 349.65
  Echograms twice = traced.echograms;
  twice.push_back(traced.echograms[0]);
  const std::vector<float> whole = render(twice, 0, {.seconds = 0.1});
  for (int length = 310; length < 390; ++length) {
    Renderer renderer({.seconds = length / 24000.0});
    const std::span<const float> samples = renderer.render(twice, 0, 2);
    REQUIRE(std::ssize(samples) == 2 * length);
    CHECK(std::equal(whole.begin(), whole.begin() + length, samples.begin()));
    CHECK(std::equal(whole.begin(), whole.begin() + length, samples.begin() + length));
  }
}

TEST_CASE("left to itself, a response lasts until it has fallen 60 dB") {
  const Traced traced = trace(box({6, 5, 3}, uniform_material(0.2, 0.5)));
  const double seconds = static_cast<double>(response_length(traced.echograms[0], {})) / 24000;
  CHECK(seconds == Approx(traced.parameters[0].t30_s[3]).epsilon(0.12));
}

TEST_CASE("reflections do not build up below 20 Hz") {
  const auto [size, absorption, order] = GENERATE(table<Vec3d, double, int>(
      {{{6, 5, 3}, 0.2, 3}, {{4, 3.6, 2.4}, 0.6, 3}, {{6, 5, 3}, 0.05, 10}}));
  Settings settings = without_air();
  settings.solver.image_order = order;
  const Traced traced = trace(box(size, uniform_material(absorption, 0.1)), settings);
  double excess = 0;
  for (const std::size_t row : {0, 1}) {
    const std::vector<float> samples = render(traced.echograms, row, {.sample_rate = 8000});
    for (int hz = 0; hz < 20; ++hz)
      excess += std::norm(spectrum_at(samples, hz / 8000.0)) / energy_of(traced, row) / 40;
  }
  CHECK(db(excess) < 1);
}

TEST_CASE("a reflection goes through a Butterworth high-pass at 30 Hz") {
  const int rate = GENERATE(8000, 192000);
  Scene scene =
      scene_of(shoebox_mesh({40, 40, 40}), uniform_material(1, 0), {{20, 20, 12}}, {{20, 20, 7}});
  scene.materials[0] = uniform_material(0, 0);
  const std::vector<float> samples =
      render(trace(scene).echograms, 0, {.sample_rate = rate, .seconds = 0.2});
  for (const double hz : {0, 10, 30, 88, 1000}) {
    CHECK(19 * std::abs(spectrum_at(std::span(samples).subspan(rate / 30), hz / rate)) ==
          Approx(hz * hz / std::hypot(hz * hz, 900)).margin(0.002));
  }
}

TEST_CASE("the tail's noise follows from the scene and the points, not from the triangles") {
  const Scene scene = box({6, 5, 3}, uniform_material(0.1, 0.3));
  const auto tail_of = [](const Scene& heard, std::uint64_t seed = 0) {
    const std::vector<float> samples = render(trace(heard, without_air(seed)).echograms, 0, {});
    return std::vector(samples.begin() + 3600, samples.begin() + 9600);
  };
  const std::vector<float> tail = tail_of(scene);
  std::vector<Scene> others(6, scene);
  others[0].mesh = shoebox_mesh({6.3, 4.8, 3});
  others[1].materials[0].absorption.fill(0.12);
  others[2].sources[0].x += 1;
  others[3].receivers[0].y += 1;
  add_box(others[4].mesh, {4.5, 0.5, 0.1}, {1, 1, 1});
  std::swap(others[5].receivers[0], others[5].receivers[1]);
  for (const Scene& other : others) CHECK(std::abs(correlation(tail, tail_of(other))) < 0.07);
  CHECK(std::abs(correlation(tail, tail_of(scene, 1))) < 0.07);

  Scene same = scene;
  same.mesh = flipped(same.mesh, 2);
  std::ranges::reverse(same.mesh.triangles);
  for (Material& material : same.materials) material.absorption.fill(0.3 / 3);
  CHECK(correlation(tail, tail_of(same)) > 0.95);
}
