#include "workflows/tasks/heatmap/training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "io/model/model_file.hpp"
#include "io/text/numbers.hpp"
#include "learn/heatmap/model.hpp"
#include "learn/heatmap/task.hpp"
#include "sim/core/error.hpp"
#include "workflows/runtime/progress.hpp"
#include "workflows/runtime/stop.hpp"
#include "workflows/tasks/heatmap/examples.hpp"
#include "workflows/tasks/training/team.hpp"

namespace echofield::workflows {
namespace {

/// Responses rendered and analysed for each source, from which its references are drawn.
constexpr std::size_t kReferencePool = 12;

/// A validation source is scored with one reference, and with this many.
constexpr std::size_t kValidationReferences = 4;

/// Keeps the last scene's floor map, since sources come in the order of their scenes. For a
/// directional model each source is heard through a beam of its own.
class ExampleMaker {
 public:
  explicit ExampleMaker(learn::Directional directional) : directional_(directional) {}

  learn::Example make(const CorpusSource& source, std::size_t references) {
    const auto beam = draw_beam(directional_, Random(source.dataset->settings().seed)
                                                  .stream(source.scene)
                                                  .stream(source.number)
                                                  .stream('b'));
    if (beam || source.dataset != dataset_ || source.scene != scene_->index())
      scene_.emplace(*source.dataset, source.scene, beam);
    dataset_ = source.dataset;
    return scene_->example(source.number, references, learn::kQuickSketchRays);
  }

 private:
  learn::Directional directional_;
  const io::Dataset* dataset_ = nullptr;
  std::optional<MappedScene> scene_;
};

/// Gives the task as many of the usable examples among `wanted` as fit in memory, and has it make
/// the rest whenever they are drawn. Returns the most references that one has.
std::int64_t load_examples(std::span<const CorpusSource> sources,
                           std::span<const std::size_t> wanted, ExampleMaker& maker,
                           double memory_bytes, learn::HeatmapTask& task, std::FILE* log) {
  Progress progress("maps prepared", std::ssize(wanted), log);
  std::int64_t most_references = 0;
  std::int64_t done = 0;
  for (; done < std::ssize(wanted) && (memory_bytes > 0 || most_references < learn::kMaxReferences);
       ++done) {
    throw_if_stop_requested();
    learn::Example example = maker.make(sources[wanted[done]], kReferencePool);
    if (example.usable()) {
      most_references = std::max<std::int64_t>(most_references, std::ssize(example.references));
      if (memory_bytes > 0)
        memory_bytes -= static_cast<double>(task.add(wanted[done], std::move(example)));
    }
    progress.update(done + 1);
  }
  if (memory_bytes > 0) return most_references;
  progress.clear();
  if (log != nullptr && done < std::ssize(wanted)) {
    fmt::print(log, "memory holds {} of this rank's {} maps; the rest are made as they are drawn\n",
               io::with_commas(done), io::with_commas(std::ssize(wanted)));
  }
  task.stream_from([sources, &maker](std::size_t number) {
    return maker.make(sources[number], kReferencePool);
  });
  return most_references;
}

std::vector<learn::Example> validation_share(const Corpus& corpus, ExampleMaker maker,
                                             const Ranks& ranks) {
  std::vector<learn::Example> examples;
  for (std::size_t i = ranks.rank(); i < corpus.validation.size(); i += ranks.size()) {
    learn::Example example = maker.make(corpus.validation[i], 1 + kValidationReferences);
    if (example.usable()) examples.push_back(std::move(example));
  }
  return examples;
}

learn::Moments validate(learn::HeatmapPredictor& predictor,
                        std::span<const learn::Example> examples) {
  learn::Moments losses;
  for (const learn::Example& example : examples) {
    const std::span<const learn::Reference> all = example.references;
    for (const auto references :
         {all.first(1), all.last(std::min(all.size(), kValidationReferences))}) {
      losses.add(learn::heatmap_loss(predictor.predict(*example.map, example.view, references),
                                     example.truth));
    }
  }
  return losses;
}

}  // namespace

std::optional<sim::Beam> draw_beam(learn::Directional directional, Random random) {
  if (directional == learn::Directional::no) return {};
  return sim::Beam{random.uniform(0, 360)};
}

TrainingSummary train_heatmaps(const Corpus& corpus, const Training& training,
                               const TrainingFiles& files, const Ranks& ranks, std::FILE* log) {
  const auto backend = ranks.together([&] { return backend_for(training.precision); });
  learn::HeatmapModel model;
  model.shape.directional = training.directional;
  std::vector<learn::PixelGrid> grids(corpus.training.size());
  std::ranges::transform(corpus.training, grids.begin(), &CorpusSource::grid);
  const Random random(training.seed);
  const learn::Schedule schedule(grids, training.batch, random.stream(0).key());
  const auto slots = learn::Slots::of_rank(training.batch, ranks.rank(), ranks.size());
  learn::UNet unet(model.shape, training.precision);
  learn::Parameters& parameters = unet.network.parameters();
  parameters.initialise(random.stream(1).key());

  ExampleMaker maker(training.directional);
  const double memory_bytes = example_memory_bytes(training, ranks);
  learn::HeatmapTask task(unet, schedule, batch_helpers(ranks));
  const std::int64_t most_references = std::ranges::max(ranks.allgather(ranks.together([&] {
    return std::vector{load_examples(corpus.training, schedule.examples_of(slots), maker,
                                     memory_bytes, task, log)};
  })));
  if (most_references == 0) {
    throw InputError(
        corpus.names +
        ": no source has both a heatmap and a response that gives a decay time, C50 and "
        "DRR; are the responses too short, or the rooms anechoic?");
  }
  const std::vector<learn::Example> validation = ranks.together(
      [&] { return validation_share(corpus, ExampleMaker(training.directional), ranks); });

  model.weights = parameters.to_host();
  model.record = training.record;
  model.record.rooms = corpus.seen_rooms;
  model.longest_side_m = corpus.longest_side_m;
  model.max_references =
      static_cast<int>(std::min<std::int64_t>(most_references, learn::kMaxReferences));

  learn::HeatmapPredictor predictor(model);
  const auto score = [&] {
    predictor.assign(parameters.to_host());
    return validate(predictor, validation);
  };
  const auto keep = [&](std::int64_t /*steps*/) {
    model.weights = parameters.to_host();
    if (!files.model.empty()) ranks.on_root([&] { io::write_model(files.checkpoint(), model); });
  };
  return run_training({unet.network, *backend, task, score, keep}, training, files, ranks, log);
}

}  // namespace echofield::workflows
