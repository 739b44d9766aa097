#include "workflows/tasks/localizer/training.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/model/localizer_file.hpp"
#include "io/text/numbers.hpp"
#include "learn/localizer/task.hpp"
#include "workflows/tasks/localizer/responses.hpp"
#include "workflows/tasks/training/batches.hpp"
#include "workflows/tasks/training/team.hpp"

namespace echofield::workflows {
namespace {

/// More would only make each validation slower.
constexpr double kMostValidationSources = 4000;

std::vector<learn::LocalizerExample> examples_of(std::span<const SourceRow> sources,
                                                 BinauralReader& reader,
                                                 std::span<const float> sounds, Random random) {
  return reader.read(sources, [&](const SourceRow& source, const learn::Binaural& response) {
    return learn::LocalizerExample::of(
        response, source.bearing, sounds,
        random.stream(fingerprint_of(*source.dataset)).stream(source.row));
  });
}

/// As many of this rank's examples as fit.
void keep_examples(learn::LocalizerTask& task, const learn::LocalizerTask::Make& make,
                   const Helpers& helpers, std::int64_t count, int batch, learn::Slots slots,
                   double memory_bytes, std::FILE* log) {
  std::vector<std::int64_t> own;
  for (std::int64_t number = 0; number < count && memory_bytes > 0; ++number) {
    if (number % batch >= slots.first && number % batch < slots.first + slots.count)
      own.push_back(number);
  }
  Progress progress("responses prepared", count, log);
  std::int64_t passed = 0;
  in_batches<std::int64_t>(own, BinauralReader::kAtOnce, helpers, make,
                           [&](std::size_t place, learn::LocalizerExample example) {
                             memory_bytes -=
                                 static_cast<double>(task.keep(own[place], std::move(example)));
                             passed = own[place] + 1;
                             progress.update(own[place]);
                             return memory_bytes > 0;
                           });
  progress.clear();
  if (log == nullptr || memory_bytes > 0 || passed == count) return;
  fmt::print(log, "memory holds {} of the {} responses; the rest are made as they are drawn\n",
             io::with_commas(passed), io::with_commas(count));
}

/// This rank's share of the validation, drawn once.
class Validation {
 public:
  Validation(const std::vector<SourceRow>& sources, BinauralReader& reader,
             std::span<const float> sounds, const Ranks& ranks) {
    in_batches<SourceRow>(
        dealt_to(ranks, sources), BinauralReader::kAtOnce, reader.helpers(),
        [&](std::span<const SourceRow> some) {
          return examples_of(some, reader, sounds, Random(0));
        },
        [&](std::size_t place, const learn::LocalizerExample& example) {
          const Random random = Random(1).stream(ranks.rank() + place * ranks.size());
          inputs_.resize(inputs_.size() + kInputs);
          targets_.push_back(learn::target_at(example.draw(random, &inputs_[place * kInputs])));
          return true;
        });
  }

  learn::Moments score(learn::LocalizerNet& net, learn::Backend& backend) const {
    if (targets_.empty()) return {};
    net.network.value(net.cues).assign({1, 1, static_cast<int>(targets_.size()), kInputs}, inputs_);
    const std::vector<float> outputs = net.network.forward(backend).to_host();
    learn::Moments losses;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      losses.add(learn::localizer_loss(&outputs[i * learn::kTowers * learn::kTowerOutputs],
                                       targets_[i].data(), nullptr));
    }
    return losses;
  }

 private:
  static constexpr int kInputs = learn::kTowers * learn::kCues;
  std::vector<float> inputs_;
  std::vector<learn::LocalizerTarget> targets_;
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
  Helpers helpers(batch_helpers(ranks));
  BinauralReader reader(helpers);
  const learn::LocalizerTask::Make make = [&](std::span<const std::int64_t> numbers) {
    std::vector<SourceRow> sources;
    for (const std::int64_t number : numbers)
      sources.push_back(learnt[number % std::ssize(learnt)]);
    return examples_of(sources, reader, sounds, random.stream(2));
  };
  learn::LocalizerTask task(net, training.batch, random.stream(0), count, make, helpers);
  const double memory_bytes = example_memory_bytes(training, ranks);
  ranks.together(
      [&] { keep_examples(task, make, helpers, count, training.batch, slots, memory_bytes, log); });
  const Validation validation =
      ranks.together([&] { return Validation(validating, reader, sounds, ranks); });

  learn::LocalizerModel model = corpus.blank;
  const auto score = [&] { return validation.score(net, *backend); };
  const auto keep = [&](std::int64_t /*steps*/) {
    model.method = learn::LocalizerWeights{shape, net.network.parameters().to_host()};
    ranks.on_root([&] { io::write_localizer(files.checkpoint(), model); });
  };
  return run_training({net.network, *backend, task, score, keep}, training, files, ranks, log);
}

}  // namespace echofield::workflows
