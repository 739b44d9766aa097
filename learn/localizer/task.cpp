#include "learn/localizer/task.hpp"

#include <algorithm>

#include "learn/localizer/perturb.hpp"
#include "learn/localizer/playback.hpp"

namespace echofield::learn {
namespace {

/// Before the onset, for the perturbations to move it in.
constexpr int kMargin = 2 * kSamplesPerMs;
/// What a recording is made of. A tail after a quarter of a second is mostly below the noise.
constexpr int kPlayedResponse = 4096, kLongestRecording = 8 * kPlayedResponse;
/// The shares that keep the simulated head as it is.
constexpr double kCleanResponses = 0.4, kCleanRecordings = 0.2;
constexpr std::array<float, kCoordinates> kWeights{3, 1, 0.5F};
constexpr float kSpreadWeight = 0.02F;

double decibels_down(double least, double most, Random& random) {
  return std::pow(10, -random.uniform(least, most) / 10);
}

float draw_redness(Random& random) {
  return static_cast<float>(std::max(random.uniform(-0.9, 0.98), 0.0));
}

Cues record(Binaural response, double leftness, std::span<const float> sounds, Random random) {
  if (random.uniform() >= kCleanRecordings)
    response = perturbed(response, leftness, random.stream(0));
  const std::size_t length = kLongestRecording >> (random.below(6) == 0 ? 1 + random.below(2) : 0);
  const std::vector<float> dry = sounds.empty() || random.below(4) == 0
                                     ? made_up_sound(length, random.stream(1))
                                     : draw_excerpt(sounds, length, random.stream(1));
  Binaural heard = play(dry, response);
  const double noise = heard.mean_energy() * decibels_down(8, 45, random);
  add_noise(heard, noise, draw_redness(random), random.stream(2));
  return recording_cues(heard).cues;
}

}  // namespace

LocalizerExample LocalizerExample::of(const Binaural& response, const sim::Bearing& bearing,
                                      std::span<const float> sounds, Random random) {
  Vec3d offset = bearing.offset();
  offset.x = std::abs(offset.x);
  Binaural played =
      response.part(static_cast<std::ptrdiff_t>(response.onset()) - kMargin, kPlayedResponse);
  played.normalise();
  return {coordinates_of(sim::Bearing::of(offset)), played.part(0, kMargin + kCueSpan + kMargin),
          record(played, normalized(offset).y, sounds, random)};
}

Coordinates LocalizerExample::draw(Random random, float* inputs) const {
  Binaural heard = response;
  if (random.uniform() >= kCleanResponses) {
    heard =
        perturbed(response, sim::Bearing{position[0], position[1]}.offset().y, random.stream(0));
    const double noise = heard.mean_energy() * decibels_down(10, 60, random);
    add_noise(heard, noise, draw_redness(random), random.stream(1));
    // Files of anechoic measurements end after a few milliseconds.
    if (random.below(20) == 0)
      heard = heard.part(0, kMargin + kSamplesPerMs * (3 + random.below(10)));
  }
  Coordinates target = position;
  Cues recorded = recording;
  if (random.below(2) == 0) {
    std::swap(heard.left, heard.right);
    mirror(recorded);
    target[0] = -target[0];
  }
  std::ranges::copy(recorded, std::ranges::copy(response_cues(heard), inputs).out);
  return target;
}

float localizer_loss(const float* outputs, const Coordinates& target, float* gradient) {
  float loss = 0;
  for (int first = 0; first < kTowers * kTowerOutputs; first += kTowerOutputs) {
    for (int i = 0; i < kCoordinates; ++i) {
      const float error = outputs[first + i] -
                          static_cast<float>((target[i] - kOutputCentres[i]) / kOutputUnits[i]);
      loss += kWeights[i] * std::abs(error);
      if (gradient == nullptr) continue;
      gradient[first + i] = std::copysign(kWeights[i], error);
      // Of the Laplace distribution's log-likelihood, whose best scale is the mean absolute error.
      const float scaled_error = std::abs(error) * std::exp(-outputs[first + kCoordinates + i]);
      gradient[first + kCoordinates + i] = kSpreadWeight * (1 - std::min(scaled_error, 30.0F));
    }
  }
  return loss;
}

std::size_t LocalizerTask::keep(std::int64_t number) {
  const LocalizerExample& example = kept_.emplace(number, make_(number)).first->second;
  return sizeof(example) + 2 * example.response.left.size() * sizeof(float);
}

void LocalizerTask::load(std::int64_t step, Slots slots) {
  const Shape shape{1, 1, slots.count, kTowers * kCues};
  inputs_.resize(shape.size());
  targets_.resize(slots.count);
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    Random random = random_.stream(step).stream(slots.first + i);
    const std::int64_t slot = slots.first + static_cast<std::int64_t>(i);
    const std::int64_t number =
        slot + batch_ * random.below(divide_up<std::int64_t>(count_ - slot, batch_));
    const auto found = kept_.find(number);
    float* inputs = &inputs_[i * shape.channels];
    targets_[i] = found != kept_.end() ? found->second.draw(random, inputs)
                                       : make_(number).draw(random, inputs);
  }
  net_.network.value(net_.cues).assign(shape, inputs_);
}

/// On the host, since a sample has only twelve outputs.
void LocalizerTask::loss(const Tensor& output, Tensor& output_gradient, float* share) {
  const std::vector<float> outputs = output.to_host();
  std::vector<float> gradient(outputs.size());
  float total = 0;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const std::size_t first = i * kTowers * kTowerOutputs;
    total += localizer_loss(&outputs[first], targets_[i], &gradient[first]);
  }
  const float scale = 1 / static_cast<float>(batch_);
  for (float& value : gradient) value *= scale;
  total *= scale;
  output_gradient.assign(output.shape(), gradient);
  device::upload(share, &total, sizeof(total));
}

}  // namespace echofield::learn
