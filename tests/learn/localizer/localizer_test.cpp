#include "learn/localizer/gllim.hpp"
#include "learn/localizer/impulse.hpp"
#include "learn/localizer/interaural.hpp"
#include "learn/localizer/perturb.hpp"
#include "learn/localizer/playback.hpp"
#include "learn/localizer/score.hpp"
#include "learn/localizer/task.hpp"
#include "learn/localizer/tdoa.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;

namespace {

/// A click that is `lag` samples later and half as strong on the right, and a tail of 0.4 s.
Binaural click(int lag, float tail = 0.02F, Random random = Random(1)) {
  Binaural response{test::noise(4000, random), test::noise(4000, random)};
  for (int n = 0; n < response.size(); ++n) {
    const float gain = n < 150 ? 0 : tail * std::exp(-6.9F * static_cast<float>(n) / 6400);
    response.left[n] *= gain;
    response.right[n] *= gain;
  }
  response.left[60] = 1;
  response.right[60 + lag] = 0.5F;
  return response;
}

Binaural scaled(Binaural sound, float gain) {
  for (float& sample : sound.left) sample *= gain;
  for (float& sample : sound.right) sample *= gain;
  return sound;
}

}  // namespace

TEST_CASE("playing a sound is convolution") {
  Random random(2);
  const Binaural response = click(4).part(0, 300);
  const std::vector<float> dry = test::noise(9000, random);
  const Binaural heard = play(dry, response);
  for (const int n : {0, 70, 511, 512, 4096, 8999}) {
    double sum = 0;
    for (int tap = 0; tap <= n; ++tap) sum += response.right_at(tap) * dry[n - tap];
    CHECK(heard.right[n] == Approx(sum).margin(1e-4));
  }
}

TEST_CASE("noise has the energy that is asked for, in any colour") {
  Binaural sound = Binaural{}.part(0, 50'000);
  add_noise(sound, 3, GENERATE(0.0F, 0.9F), Random(3));
  CHECK(sound.mean_energy() == Approx(3).epsilon(0.05));
}

TEST_CASE("lags and interaural features are those that were put in") {
  const int lag = GENERATE(-11, 0, 7);
  CHECK(tdoa_lag(click(lag).part(-5000, 9000), true) == lag);
  CHECK(gcc_phat_lag(play(made_up_sound(16000, Random(4)), click(lag, 0.002F))) ==
        Approx(lag).margin(0.13));
  const std::vector<float> features = interaural_features(click(lag, 0));
  REQUIRE(features.size() == 1537);
  constexpr int kBin = 100;
  CHECK(features[3 * kBin - 2] == Approx(20 * std::log10(2)).margin(0.01));
  CHECK(features[3 * kBin] == Approx(std::sin(2 * kPi * kBin * lag / 1024)).margin(0.01));
}

TEST_CASE("responses are told from sounds that go on") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Binaural response = perturbed(click(3, 0.03F, Random(seed)), 0.3, Random(seed));
    Binaural noisy = response.part(-8000, 32000);
    add_noise(noisy, 1e-5, 0, Random(seed));
    CHECK(is_impulse_response(noisy));
    CHECK(is_impulse_response(response.part(0, 100)));
    CHECK_FALSE(is_impulse_response(play(made_up_sound(24000, Random(seed)), response)));
  }
}

TEST_CASE("cues ignore level and leading silence, and a recording's mirror as the ears swap") {
  const Binaural response = click(5);
  CHECK(test::largest_difference(response_cues(response),
                                 response_cues(scaled(response.part(-333, 5000), 0.01F))) < 2e-3);
  const Binaural heard = play(made_up_sound(16000, Random(5)), response);
  RecordingCues found = recording_cues(heard);
  CHECK(found.is_coherent);
  mirror(found.cues);
  CHECK(test::largest_difference(
            found.cues, recording_cues(scaled({heard.right, heard.left}, 30)).cues) < 2e-3);

  Binaural hiss = Binaural{}.part(0, GENERATE(2000, 48000));
  add_noise(hiss, 1, 0.5F, Random(6));
  CHECK_FALSE(recording_cues(hiss).is_coherent);
}

TEST_CASE("GLLiM inverts a smooth map, and its likelihood never falls") {
  constexpr int kFeatures = 12, kExamples = 3000;
  Random random(7);
  const auto draw = [&](std::vector<float>& features) {
    const Coordinates at{random.uniform(-90, 90), random.uniform(-45, 45), random.uniform(1, 3)};
    for (int d = 0; d < kFeatures; ++d) {
      const double angle =
          at[0] / 60 * std::cos(d) + at[1] / 40 * std::sin(2 * d) + at[2] * (d % 3 - 1) / 2;
      features.push_back(static_cast<float>(std::sin(angle + d) + 0.02 * random.normal()));
    }
    return at;
  };
  std::vector<float> features;
  std::vector<Coordinates> positions(kExamples);
  for (Coordinates& position : positions) position = draw(features);
  const GllimFit fit =
      fit_gllim(positions, 0, features, kFeatures, 30, 1, *default_backend(), [](auto) {});
  CHECK(std::ranges::is_sorted(fit.log_likelihoods));

  const GllimDensities densities(fit.model);
  std::array<LocalizerScore, kCoordinates> scores{};
  for (int i = 0; i < 200; ++i) {
    features.clear();
    const Coordinates truth = draw(features);
    for (int c = 0; c < kCoordinates; ++c) scores[c].add(densities.locate(features), truth, c);
  }
  // Guessing the mean gives 45°, 22° and 0.5 m.
  CHECK(scores[0].all.mean() < 3);
  CHECK(scores[1].all.mean() < 2);
  CHECK(scores[2].all.mean() < 0.1);
  CHECK(scores[0].expected.mean() == Approx(scores[0].all.mean()).epsilon(0.3));
}

TEST_CASE("the device gives a batch the mean of its samples' losses") {
  constexpr int kCount = 4, kOutputs = kTowers * kTowerOutputs;
  Random random(9);
  const auto outputs = test::noise(kCount * kOutputs, random),
             targets = test::noise(kCount * kCoordinates, random);
  std::vector<float> slopes(outputs.size());
  double mean = 0;
  for (int i = 0; i < kCount; ++i)
    mean +=
        localizer_loss(&outputs[i * kOutputs], &targets[i * kCoordinates], &slopes[i * kOutputs]) /
        kCount;
  for (float& slope : slopes) slope /= kCount;

  const Shape shape{1, 1, kCount, kOutputs};
  Tensor gradient = test::tensor_of(shape, outputs, Precision::fp32), scratch;
  DeviceArray<float> total("total", 1);
  localizer_losses(test::tensor_of(shape, outputs, Precision::fp32),
                   test::tensor_of(shape.with_channels(kCoordinates), targets, Precision::fp32),
                   1.0F / kCount, scratch, gradient, total.data());
  CHECK(total.to_host()[0] == Approx(mean));
  CHECK(test::largest_difference(gradient.to_host(), slopes) < 1e-6);
}

TEST_CASE("the localizer's loss has its gradient, and teaches the mean absolute error") {
  Random random(8);
  std::vector<float> outputs = test::noise(std::int64_t{kTowers} * kTowerOutputs, random);
  std::vector<float> gradient(outputs.size());
  const LocalizerTarget target = target_at({30, -10, 1.5});
  outputs[kCoordinates] = std::log(std::abs(outputs[0] - 30.0F / 45));
  const float loss = localizer_loss(outputs.data(), target.data(), gradient.data());
  CHECK(gradient[kCoordinates] == Approx(0).margin(1e-6));
  for (const int i : {0, 2, kTowerOutputs + 1}) {
    std::vector<float> moved = outputs;
    moved[i] += 1e-2F;
    CHECK((localizer_loss(moved.data(), target.data(), nullptr) - loss) / 1e-2F ==
          Approx(gradient[i]).epsilon(1e-2));
  }
}
