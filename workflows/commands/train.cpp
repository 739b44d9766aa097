#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "io/model/model_file.hpp"
#include "sim/core/error.hpp"
#include "workflows/heatmap/training.hpp"
#include "workflows/program/command.hpp"
#include "workflows/ranks/progress.hpp"

namespace echofield::workflows {
namespace {

constexpr HeatmapTraining kDefaults;

HeatmapTraining training_of(const Arguments& arguments) {
  return {.steps = arguments.integer("steps", 1, 1'000'000'000),
          .batch = static_cast<int>(arguments.integer("batch", 1, 1024)),
          .seed = static_cast<std::uint64_t>(
              arguments.integer("seed", 0, std::numeric_limits<std::int64_t>::max())),
          .learning_rate = arguments.number("learning-rate", 1e-9, 1000),
          .split = {arguments.number("hold-out", 0, 0.9), arguments.number("validation", 0, 0.5)},
          .patience = static_cast<int>(arguments.integer("patience", 0, 1000)),
          .precision = learn::precision_named(arguments.text("precision"))};
}

void report(const TrainingFiles& files, const Corpus& corpus, const TrainingSummary& summary,
            int batch, double seconds, int ranks) {
  fmt::print("{}: {} steps of {} in {} on {} rank{}, final loss {:.4f}\n", files.model.string(),
             with_commas(summary.steps), batch, duration_text(seconds), ranks,
             ranks == 1 ? "" : "s", summary.loss);
  if (!std::isnan(summary.validation_loss)) {
    fmt::print("kept: the weights of step {}, with validation loss {:.4f}\n",
               with_commas(summary.best_step), summary.validation_loss);
  }
  fmt::print("geometries: {} trained on ({} sources), {} for validation, {} held out\n",
             with_commas(std::ssize(corpus.seen_geometries) - corpus.validation_geometries),
             with_commas(std::ssize(corpus.training)), with_commas(corpus.validation_geometries),
             with_commas(corpus.held_out_geometries));
  fmt::print("method: {}\nlog: {}, {}\n", summary.method, files.log().string(),
             files.curves().string());
}

void run(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Ranks& ranks = call.ranks;
  if (arguments.text("TASK") != "heatmap") {
    throw InputError(fmt::format("there is no task \"{}\"; this version trains: heatmap",
                                 arguments.text("TASK")));
  }
  const HeatmapTraining training = training_of(arguments);
  const TrainingFiles files{arguments.text("output")};
  std::vector<io::Dataset> datasets;
  ranks.together([&] {
    for (const std::string& folder : arguments.texts("DIR")) datasets.emplace_back(folder);
  });
  check_trainable(datasets, training.split);
  ranks.on_root([&] {
    io::check_model_destination(files.model);
    io::check_model_destination(files.checkpoint());
  });
  call.use_all_cores(training.batch);

  const Progress clock("steps", training.steps, nullptr);
  const Corpus corpus = split_corpus(datasets, training.split, ranks);
  const TrainedHeatmaps trained =
      train_heatmaps(corpus, training, files, ranks, ranks.is_root() ? stderr : nullptr);
  ranks.on_root([&] {
    std::filesystem::rename(files.checkpoint(), files.model);
    report(files, corpus, trained.summary, training.batch, clock.elapsed_s(), ranks.size());
  });
}

Option with_default(const char* name, const char* value, const char* help, auto preset) {
  return {name, value, help, Times::at_most_once, fmt::format("{}", preset)};
}

const Registration registration({
    .name = "train",
    .summary = "Train a model on a dataset",
    .details =
        "The dataset must store waveforms or echograms. The model is the same, to rounding, on\n"
        "any number of ranks; ranks beyond --batch have nothing to do.",
    .operands = {{"TASK", "heatmap: maps of T30, EDT, C50 and DRR from a plan and a response"},
                 {"DIR", "the dataset, or several", Times::at_least_once}},
    .options = {{"output,o", "MODEL", "the file to write; it may replace a model, and nothing else",
                 Times::once},
                with_default("steps", "N", "updates of the weights", kDefaults.steps),
                with_default("batch", "N", "samples in a step, over all ranks", kDefaults.batch),
                with_default("seed", "N", "for the first weights and the samples", kDefaults.seed),
                with_default("learning-rate", "R", "at its peak", kDefaults.learning_rate),
                with_default("hold-out", "SHARE", "of the geometries, kept for evaluate",
                             kDefaults.split.held_out),
                with_default("validation", "SHARE",
                             "of the other geometries, which choose the weights to keep",
                             kDefaults.split.validation),
                with_default("patience", "N",
                             "validations without a new best before it stops; 0 never stops",
                             kDefaults.patience),
                with_default("precision", "fp32|bf16",
                             "of the convolutions; the model is fp32 either way",
                             learn::name_of(kDefaults.precision)),
                device_option()},
    .runs_on = RunsOn::all_ranks,
    .run = run,
});

}  // namespace
}  // namespace echofield::workflows
