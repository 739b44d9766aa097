#include "workflows/localizer/training.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/model/localizer_file.hpp"
#include "learn/localizer/task.hpp"
#include "sim/core/error.hpp"
#include "workflows/localizer/sounds.hpp"

namespace echofield::workflows {
namespace {

using Examples = std::vector<learn::LocalizerExample>;

/// More would only make each validation slower.
constexpr double kMostValidationSources = 4000;

learn::LocalizerExample example_of(const SourceRow& source, std::span<const float> sounds,
                                   Random random) {
  return learn::LocalizerExample::of(
      binaural_of(*source.dataset, source.row), source.bearing, sounds,
      random.stream(fingerprint_of(*source.dataset)).stream(source.row));
}

/// The sources are dealt to the slots for good, so a rank needs only those of its own. With fewer
/// sources than slots, they go round again.
std::vector<Examples> deal(std::span<const SourceRow> sources, std::span<const float> sounds,
                           int batch, learn::Slots slots, Random random, std::FILE* log) {
  const std::int64_t places = std::max<std::int64_t>(std::ssize(sources), batch);
  Progress progress("responses prepared", places, log);
  std::vector<Examples> hands(slots.count);
  for (std::int64_t place = 0; place < places; ++place) {
    const std::int64_t hand = place % batch - slots.first;
    if (hand < 0 || hand >= slots.count) continue;
    hands[hand].push_back(example_of(sources[place % std::ssize(sources)], sounds, random));
    progress.update(place);
  }
  return hands;
}

/// This rank's share of the validation, drawn once.
class Validation {
 public:
  Validation(std::span<const SourceRow> sources, std::span<const float> sounds,
             const Ranks& ranks) {
    for (std::size_t i = ranks.rank(); i < sources.size(); i += ranks.size()) {
      inputs_.resize(inputs_.size() + kInputs);
      targets_.push_back(example_of(sources[i], sounds, Random(0))
                             .draw(Random(1).stream(i), &inputs_[inputs_.size() - kInputs]));
    }
  }

  Monitor::Part score(learn::LocalizerNet& net, learn::Backend& backend) const {
    if (targets_.empty()) return {};
    net.network.value(net.cues).assign({1, 1, static_cast<int>(targets_.size()), kInputs}, inputs_);
    const std::vector<float> outputs = net.network.forward(backend).to_host();
    Monitor::Part part{0, static_cast<double>(targets_.size())};
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      part.sum += learn::localizer_loss(&outputs[i * learn::kTowers * learn::kTowerOutputs],
                                        targets_[i], nullptr);
    }
    return part;
  }

 private:
  static constexpr int kInputs = learn::kTowers * learn::kCues;
  std::vector<float> inputs_;
  std::vector<learn::Coordinates> targets_;
};

}  // namespace

LocalizerCorpus::LocalizerCorpus(std::span<const io::Dataset> datasets, double held_out_share)
    : sources(source_rows(datasets)) {
  std::string fingerprints;
  for (const io::Dataset& dataset : datasets) {
    const char* comma = names.empty() ? "" : ", ";
    names += comma + dataset.folder().string();
    fingerprints += fmt::format("{}\"{}\"", comma, dataset.provenance().fingerprint);
    blank.datasets.push_back(fingerprint_of(dataset));
  }
  blank.held_out = held_out_share;
  blank.training = fmt::format("datasets = [{}]\nhold_out = {}\n", fingerprints, held_out_share);
  held_out = static_cast<std::int64_t>(
      std::erase_if(sources, [&](const SourceRow& source) { return source.lot < held_out_share; }));
  if (!sources.empty()) return;
  throw InputError(
      fmt::format("{}: holding out {:g}% leaves no response to train on; simulate more (see the "
                  "recipe boxes), or "
                  "give --hold-out 0",
                  names, 100 * held_out_share));
}

TrainingSummary train_localizer(const LocalizerCorpus& corpus, std::span<const float> sounds,
                                const Training& training, const TrainingFiles& files,
                                const Ranks& ranks, std::FILE* log) {
  const auto backend = ranks.together([&] { return backend_for(training.precision); });
  const double share =
      std::min(training.split.validation,
               kMostValidationSources / static_cast<double>(corpus.sources.size()));
  std::vector<SourceRow> learnt, validating;
  for (const SourceRow& source : corpus.sources) {
    (source.lot < 1 - share * (1 - corpus.blank.held_out) ? learnt : validating).push_back(source);
  }
  if (learnt.empty()) std::swap(learnt, validating);

  const Random random(training.seed);
  const learn::LocalizerShape shape;
  learn::LocalizerNet net(shape, training.precision);
  net.network.parameters().initialise(random.stream(1).key());
  const auto slots = learn::Slots::of_rank(training.batch, ranks.rank(), ranks.size());
  learn::LocalizerTask task(net, training.batch, random.stream(0), ranks.together([&] {
    return deal(learnt, sounds, training.batch, slots, random.stream(2), log);
  }));
  const Validation validation =
      ranks.together([&] { return Validation(validating, sounds, ranks); });

  learn::LocalizerModel model = corpus.blank;
  model.training += fmt::format(
      "steps = {}\nbatch = {}\nseed = {}\nlearning_rate = {}\nvalidation = {}\npatience = {}\n"
      "precision = \"{}\"\nsound_seconds = {}\n",
      training.steps, training.batch, training.seed, training.learning_rate,
      training.split.validation, training.patience, learn::name_of(training.precision),
      sounds.size() / learn::kBinauralRate);
  Monitor monitor(
      {training.steps, usual_validation_steps(training.steps), training.patience, files}, ranks,
      log, [&] { return validation.score(net, *backend); },
      [&] {
        model.method = learn::LocalizerWeights{shape, net.network.parameters().to_host()};
        ranks.on_root([&] { io::write_localizer(files.checkpoint(), model); });
      });
  return run_training(net.network, *backend, task, training,
                      {.steps = training.steps, .learning_rate = training.learning_rate}, monitor,
                      ranks);
}

}  // namespace echofield::workflows
