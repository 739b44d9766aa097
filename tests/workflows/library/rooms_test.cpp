#include <fmt/format.h>

#include "io/sound/sound.hpp"
#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"
#include "workflows/library/echofield.hpp"

using namespace echofield;

namespace {

std::vector<float> white_noise(std::size_t count) {
  Random random(count);
  std::vector<float> samples(count);
  for (float& sample : samples) sample = static_cast<float>(random.uniform(-0.5, 0.5));
  return samples;
}

/// The largest difference between a whole and the sum of its two parts.
float mismatch(const NdArray& whole, std::span<const float> one, std::span<const float> other) {
  float most = 0;
  for (std::size_t n = 0; n < whole.values.size(); ++n)
    most = std::max(most, std::abs(whole.values[n] - one[n] - other[n]));
  return most;
}

}  // namespace

TEST_CASE("a room's responses are their early and late parts, at a sphere too") {
  const Room room("scene.shoebox = [5, 4, 3]\nfit.t30_s = 0.25");
  const std::string keys =
      "response = {format = 'array', capsules = 'sphere-32', sample_rate = 8000, seconds = 0.1}";
  const Room::Request request{{{{1, 1, 1}}}, {{{3, 2, 2}, {40, 10, 0}}}, keys};
  const NdArray all = room.responses(request).samples;
  REQUIRE(all.shape == std::vector<std::int64_t>{1, 1, 32, 800});
  CHECK(mismatch(all, room.responses(request, ResponsePart::early).samples.values,
                 room.responses(request, ResponsePart::late).samples.values) == 0);

  const Heard moving = room.auralize(white_noise(400), {{0, {{1, 1, 1}}}, {1, {{2, 1, 1}}}},
                                     {{0, {{3, 2, 2}}}, {1, {{3, 3, 2}, {90, 0, 0}}}}, keys);
  CHECK(moving.samples.shape[1] > 400 + 799);
}

TEST_CASE("a mixture in a furnished room is its talker and its noise") {
  const test::InputFiles files;
  io::write_wav(files / "short.wav", white_noise(700), 1, 11025);
  const std::string job = fmt::format(
      "scene = {{generator = 'rooms', t30_s = 0.3, furniture = 0.2}}\n"
      "positions.noise_source_count = 1\nsolver.rays = 500\n"
      "response = {{format = 'ambisonic', sample_rate = 8000, seconds = 0.1}}\n"
      "mixture = {{speech = '{0}', noise = '{0}', seconds = 0.2}}",
      files.path().string());
  const Mixture made = Examples({job, true}).mixture(3);
  REQUIRE(made.images.shape == std::vector<std::int64_t>{1, 4, 1600});
  CHECK(std::ranges::max(made.noise.values) > 0);
  CHECK(mismatch(made.mixture, made.images.values, made.noise.values) < 1e-6);
}
