#include "workflows/tasks/localizer/training.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/model/localizer_file.hpp"
#include "io/text/numbers.hpp"
#include "learn/localizer/task.hpp"
#include "workflows/library/ears.hpp"
#include "workflows/runtime/stop.hpp"

namespace echofield::workflows {
namespace {

/// More would only make each validation slower.
constexpr double kMostValidationSources = 4000;

learn::LocalizerExample example_of(const SourceRow& source, std::span<const float> sounds,
                                   Random random) {
  return learn::LocalizerExample::of(
      binaural_of(*source.dataset, source.row), source.bearing, sounds,
      random.stream(fingerprint_of(*source.dataset)).stream(source.row));
}

/// As many of this rank's examples as fit.
void keep_examples(learn::LocalizerTask& task, std::int64_t count, int batch, learn::Slots slots,
                   double memory_bytes, std::FILE* log) {
  Progress progress("responses prepared", count, log);
  std::int64_t number = 0;
  for (; number < count && memory_bytes > 0; ++number) {
    if (number % batch < slots.first || number % batch >= slots.first + slots.count) continue;
    throw_if_stop_requested();
    memory_bytes -= static_cast<double>(task.keep(number));
    progress.update(number);
  }
  progress.clear();
  if (log == nullptr || number == count) return;
  fmt::print(log, "memory holds {} of the {} responses; the rest are made as they are drawn\n",
             io::with_commas(number), io::with_commas(count));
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

  learn::Moments score(learn::LocalizerNet& net, learn::Backend& backend) const {
    if (targets_.empty()) return {};
    net.network.value(net.cues).assign({1, 1, static_cast<int>(targets_.size()), kInputs}, inputs_);
    const std::vector<float> outputs = net.network.forward(backend).to_host();
    learn::Moments losses;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      losses.add(learn::localizer_loss(&outputs[i * learn::kTowers * learn::kTowerOutputs],
                                       targets_[i], nullptr));
    }
    return losses;
  }

 private:
  static constexpr int kInputs = learn::kTowers * learn::kCues;
  std::vector<float> inputs_;
  std::vector<learn::Coordinates> targets_;
};

}  // namespace

TrainingSummary train_localizer(const LocalizerCorpus& corpus, std::span<const float> sounds,
                                const Training& training, const TrainingFiles& files,
                                const Ranks& ranks, std::FILE* log) {
  const auto backend = ranks.together([&] { return backend_for(training.precision); });
  const double share =
      std::min(training.split.validation,
               kMostValidationSources / static_cast<double>(corpus.sources.size()));
  std::vector<SourceRow> learnt, validating;
  for (const SourceRow& source : corpus.sources) {
    (source.split_draw < 1 - share ? learnt : validating).push_back(source);
  }

  const Random random(training.seed);
  const learn::LocalizerShape shape;
  learn::LocalizerNet net(shape, training.precision);
  net.network.parameters().initialise(random.stream(1).key());
  const auto slots = learn::Slots::of_rank(training.batch, ranks.rank(), ranks.size());
  // With fewer sources than slots, they go round again.
  const std::int64_t count = std::max<std::int64_t>(std::ssize(learnt), training.batch);
  learn::LocalizerTask task(net, training.batch, random.stream(0), count, [&](std::int64_t number) {
    return example_of(learnt[number % std::ssize(learnt)], sounds, random.stream(2));
  });
  const double memory_bytes = example_memory_bytes(training, ranks);
  ranks.together([&] { keep_examples(task, count, training.batch, slots, memory_bytes, log); });
  const Validation validation =
      ranks.together([&] { return Validation(validating, sounds, ranks); });

  learn::LocalizerModel model = corpus.blank;
  const auto score = [&] { return validation.score(net, *backend); };
  const auto keep = [&](std::int64_t /*steps*/) {
    model.method = learn::LocalizerWeights{shape, net.network.parameters().to_host()};
    ranks.on_root([&] { io::write_localizer(files.checkpoint(), model); });
  };
  return run_training({net.network, *backend, task, score, keep}, training, files, ranks, log);
}

}  // namespace echofield::workflows
