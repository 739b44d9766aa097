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

LocalizerTask::LocalizerTask(LocalizerNet& net, int batch, Random random, std::int64_t count,
                             Make make, Helpers& helpers)
    : batch_(batch),
      random_(random),
      count_(count),
      make_(std::move(make)),
      feed_({&net.network.value(net.cues), &targets_}, helpers,
            [this](std::int64_t step, Slots slots) { return plan(step, slots); }) {}

std::size_t LocalizerTask::keep(std::int64_t number, LocalizerExample example) {
  const std::size_t bytes = sizeof(example) + 2 * example.response.left.size() * sizeof(float);
  kept_.emplace(number, std::move(example));
  return bytes;
}

Feed::Batch LocalizerTask::plan(std::int64_t step, Slots slots) {
  std::vector<Random> randoms;
  std::vector<const LocalizerExample*> drawn;
  std::vector<std::int64_t> missing;
  for (std::int64_t slot = slots.first; slot < slots.first + slots.count; ++slot) {
    Random& random = randoms.emplace_back(random_.stream(step).stream(slot));
    const std::int64_t number =
        slot + batch_ * random.below(divide_up<std::int64_t>(count_ - slot, batch_));
    const auto found = kept_.find(number);
    drawn.push_back(found != kept_.end() ? &found->second : nullptr);
    if (found == kept_.end()) missing.push_back(number);
  }
  made_ = make_(missing);
  const LocalizerExample* next = made_.data();
  for (const LocalizerExample*& example : drawn) {
    if (example == nullptr) example = next++;
  }
  return {{{1, 1, slots.count, kTowers * kCues}, {1, 1, slots.count, kCoordinates}},
          [randoms = std::move(randoms), drawn = std::move(drawn)](int sample, Feed::Parts parts) {
            const Coordinates position = drawn[sample]->draw(randoms[sample], parts[0].data());
            std::ranges::copy(target_at(position), parts[1].begin());
          }};
}

void LocalizerTask::load(std::int64_t step, Slots slots) {
  feed_.load(step, slots);
  feed_.look_ahead(step + 1, slots);
}

void LocalizerTask::loss(const Tensor& output, Tensor& output_gradient, float* share) {
  localizer_losses(output, targets_, 1 / static_cast<float>(batch_), scratch_, output_gradient,
                   share);
}

}  // namespace echofield::learn
