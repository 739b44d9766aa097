#include <complex>
#include <numeric>

#include "learn/paper/spectrogram.hpp"
#include "learn/paper/task.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;
using namespace echofield::learn::paper;

namespace {

std::vector<float> tone(double hz, int rate) {
  std::vector<float> samples(rate);
  for (int i = 0; i < rate; ++i) samples[i] = static_cast<float>(std::sin(2 * kPi * hz * i / rate));
  return samples;
}

std::vector<Vec3d> receiver_grid(double width_m, double depth_m) {
  std::vector<Vec3d> points;
  for (int i = 0; 0.3 * i < width_m - 1; ++i) {
    for (int j = 0; 0.3 * j < depth_m - 1; ++j)
      points.push_back({0.5 + 0.3 * i, 0.5 + 0.3 * j, 1.5});
  }
  return points;
}

Figures all(float value) {
  Figures figures;
  figures.fill(value);
  return figures;
}

int count_of(const std::vector<std::uint8_t>& flags) {
  return std::accumulate(flags.begin(), flags.end(), 0);
}

}  // namespace

TEST_CASE("the paper's network has its 20,353,434 parameters, which start as in PyTorch") {
  ResNet net;
  CHECK(net.network.parameters().count() == 20'353'434);
  net.initialise(1);
  const std::vector<NamedArray> arrays = net.to_host();
  const auto values = [&](const char* name) -> const std::vector<float>& {
    return std::ranges::find(arrays, name, &NamedArray::name)->values;
  };
  // A transposed convolution counts the outputs of a group: 512 / 4.
  for (const char* name : {"decoder6.second.weight", "decoder6.second.bias"}) {
    CHECK(std::ranges::max(values(name)) == Approx(1 / std::sqrt(9 * 128)).epsilon(0.03));
    CHECK(std::ranges::min(values(name)) == Approx(-1 / std::sqrt(9 * 128)).epsilon(0.03));
  }
  CHECK(values("encoder0.first.gain") == std::vector<float>(5, 1));
  CHECK(values("encoder0.first.shift") == std::vector<float>(5, 0));
  CHECK(values("encoder0.first.variance") == std::vector<float>(5, 1));
}

TEST_CASE("the mel spectrogram equals its definition") {
  Random random(1);
  std::vector<float> sound = test::noise(kSampleRate, random);
  for (int i = 0; i < kSampleRate; ++i) sound[i] *= std::exp(static_cast<float>(-i) / 6000);
  const auto corner_hz = [](int i) {
    return 700 * (std::pow(10, std::log10(1 + 12000.0 / 700) * i / 129) - 1);
  };
  const auto level = [&](int band, int frame) {
    double total = 0;
    for (int bin = 0; bin <= 512; ++bin) {
      const double hz = bin * 24000.0 / 1024;
      const double weight =
          std::min((hz - corner_hz(band)) / (corner_hz(band + 1) - corner_hz(band)),
                   (corner_hz(band + 2) - hz) / (corner_hz(band + 2) - corner_hz(band + 1)));
      if (weight <= 0) continue;
      std::complex<double> sum;
      for (int i = 0; i < 1024; ++i) {
        int at = std::abs(188 * frame + i - 512);
        if (at > 23999) at = 2 * 23999 - at;
        sum += sound[at] * std::pow(std::sin(kPi * i / 1024), 2) *
               std::polar(1.0, -2 * kPi * bin * i / 1024);
      }
      total += weight * std::abs(sum);
    }
    return 20 * std::log10(total) / 40;
  };
  const std::vector<float> image = mel_spectrogram(sound, kSampleRate);
  const int peak = static_cast<int>(std::ranges::max_element(image) - image.begin());
  const double top = level(peak / kSide, peak % kSide);
  for (const int band : {0, 1, 40, 127}) {
    for (const int frame : {0, 13, 127}) {
      CAPTURE(band, frame);
      CHECK(image[band * kSide + frame] ==
            Approx(std::max(level(band, frame) - top + 1, -1.0)).margin(1e-4));
    }
  }
  CHECK(mel_spectrogram({}, kSampleRate) == std::vector<float>(kArea, -1));
}

TEST_CASE("other sample rates keep what lies below 12 kHz, and lose the rest") {
  const auto middle = [](const std::vector<float>& v) { return std::span(v).subspan(500, 23000); };
  for (const int rate : {16000, 44100, 48000}) {
    CAPTURE(rate);
    CHECK(test::largest_difference(middle(first_second(tone(5000, rate), rate)),
                                   middle(tone(5000, kSampleRate))) < 3e-3);
  }
  CHECK(test::largest_difference(middle(first_second(tone(15000, 48000), 48000)),
                                 std::vector<float>(23000)) < 1e-3);
}

TEST_CASE("a plan shows the walls and the floor, and a long one is shrunk to fit") {
  const FloorImage plan(test::two_rooms(2), 1.5);
  CHECK(plan.pixel_m == 0.15625);
  CHECK(count_of(plan.mask) == 40 * 20);
  CHECK(count_of(plan.wall) == 2 * 40 + 2 * 18 + 13);
  CHECK(plan.wall[plan.pixel({3, 1, 0})]);
  CHECK_FALSE(plan.wall[plan.pixel({3, 2.5, 0})]);

  const FloorImage hall(sim::shoebox_mesh({50, 8, 3}), 1.5);
  CHECK(hall.pixel({0, 4, 0}) % kSide == 0);
  CHECK(hall.pixel({49, 4, 0}) % kSide < kSide - 1);

  FloorImage noisy = plan;
  scatter_walls(noisy, Random(1));
  CHECK(noisy.wall != plan.wall);
  CHECK(noisy.mask == plan.mask);
  CHECK(count_of(noisy.wall) == Approx(count_of(plan.wall)).margin(4 * std::sqrt(129)));
}

TEST_CASE("labels keep a constant up to the rim, and an undefined receiver leaves no hole") {
  const FloorImage plan(sim::shoebox_mesh({6, 3, 2.7}), 1.5);
  const std::vector<Vec3d> receivers = receiver_grid(6, 3);
  std::vector<Figures> figures(receivers.size(), all(3));
  figures[31] = all(NAN);
  const std::vector<Figures> map = labels(plan, receivers, figures);
  CHECK(map[plan.pixel(receivers[31])][map_channel(kT30, 0)] == Approx(1));
  CHECK(std::isnan(map[plan.pixel({-1, 1, 0})][0]));
  std::vector<float> c50;
  for (const Figures& pixel : map) {
    if (!std::isnan(pixel[0])) c50.push_back(pixel[map_channel(kC50, 2)]);
  }
  CHECK(c50.size() > 500);
  CHECK(test::largest_difference(c50, std::vector(c50.size(), -0.35)) < 1e-6);
}

TEST_CASE("a sloping field survives labels and resampling onto the common grid") {
  const sim::Mesh mesh = sim::shoebox_mesh({6, 4, 2.7});
  const FloorImage plan(mesh, 1.5);
  const auto field = [](Vec3d p) { return static_cast<float>(p.x - 2 * p.y); };
  const std::vector<Vec3d> receivers = receiver_grid(6, 4);
  std::vector<Figures> figures;
  figures.reserve(receivers.size());
  for (const Vec3d& p : receivers) figures.push_back(all(field(p)));
  std::vector<float> output(std::size_t{kArea} * kMapChannels), weights(output.size());
  write_targets(labels(plan, receivers, figures), {}, output, weights);

  const FloorMap map = make_floor_map(mesh, sim::Geometry(mesh), 1.5);
  const Heatmap heatmap = resampled(plan, output, map);
  std::vector<double> errors;
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (map.clearance_m[pixel] < 1) continue;
    errors.push_back(heatmap.pixels[pixel][map_channel(kDrr, 5)] - field(map.centre(pixel)));
  }
  REQUIRE(errors.size() > 50);
  // Receivers move to their pixel's centre, by up to half a pixel each way.
  CHECK(test::largest_difference(errors, std::vector(errors.size(), 0.0)) < 1.5 * paper::kPixelM);
}

TEST_CASE("a pose moves the plan, the marks and the labels together, and cuts nothing off") {
  const Vec3d size = GENERATE(Vec3d{12, 3, 3}, Vec3d{19.5, 9, 3});
  const Vec3d at{1, 1, 1.5};
  Random random(3);
  const Sample sample{{sim::shoebox_mesh(size), 1.5}, {5, 2, 1}, at, test::noise(kArea, random)};
  const std::vector<Figures> map = labels(sample.plan, std::vector{at}, std::vector{all(1)});
  std::vector<float> image(std::size_t{kArea} * 5), targets(std::size_t{kArea} * kMapChannels);
  std::vector<float> weights(targets.size());
  for (int round = 0; round < 10; ++round) {
    const Pose pose = Pose::drawn(sample.plan, random);
    write_image(sample, pose, Inputs::all, image);
    CHECK(write_targets(map, pose, targets, weights) / kMapChannels == Approx(25).margin(4));
    double floor = 0;
    int faults = 0;
    for (std::size_t pixel = 0; pixel < kArea; ++pixel) {
      const float* values = &image[5 * pixel];
      floor += values[1];
      faults += values[4] != sample.spectrogram[pixel];
      faults += weights[pixel * kMapChannels] > 0 && (values[1] == 0 || values[3] < 0.96F);
    }
    CHECK(faults == 0);
    // Turning moves each edge by up to half a pixel. Shifting changes nothing.
    CHECK(floor == Approx(count_of(sample.plan.mask)).margin((size.x + size.y) / paper::kPixelM));
    write_image(sample, {pose.cosine, pose.sine}, Inputs::all, image);
    for (std::size_t pixel = 0; pixel < kArea; ++pixel) floor -= image[5 * pixel + 1];
    CHECK(floor == 0);
  }
}

TEST_CASE("the pose line points along the beam, however the plan is turned") {
  const Vec3d centre{4, 4, 1.5};
  const sim::Beam beam{GENERATE(0.0, 72.0, 216.0)};
  const Sample sample{
      {sim::shoebox_mesh({8, 8, 3}), 1.5}, centre, centre + beam.axis() * 3.5, {}, beam};
  std::vector<float> image(std::size_t{kArea} * 6);
  Random random(5);
  for (int round = 0; round < 5; ++round) {
    const Pose drawn = Pose::drawn(sample.plan, random);
    write_image(sample, {drawn.cosine, drawn.sine}, Inputs::with_pose, image);
    float length = 0, nearest_mark = 0;
    for (std::size_t pixel = 0; pixel < kArea; ++pixel) {
      length += image[6 * pixel + 5];
      nearest_mark = std::max(nearest_mark, image[6 * pixel + 5] * image[6 * pixel + 3]);
    }
    CHECK(length == Approx(64).margin(8));
    CHECK(nearest_mark > 0.98F);  // it passes within two pixels of the receiver
  }
}
