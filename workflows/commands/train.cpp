#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "io/model/model_file.hpp"
#include "sim/core/error.hpp"
#include "workflows/heatmap/microphone.hpp"
#include "workflows/heatmap/paper_training.hpp"
#include "workflows/heatmap/training.hpp"
#include "workflows/program/command.hpp"
#include "workflows/ranks/progress.hpp"

namespace echofield::workflows {
namespace {

constexpr HeatmapTraining kDefaults;

learn::Directional directional_of(const Arguments& arguments) {
  using enum learn::Directional;
  if (arguments.has("directional")) return arguments.has("no-pose") ? without_pose : with_pose;
  if (arguments.has("no-pose")) throw InputError("--no-pose needs --directional");
  return no;
}

/// Nothing for the default preset.
std::optional<PaperOptions> paper_options_of(const Arguments& arguments) {
  const std::string& preset = arguments.text("preset");
  if (preset == "default") {
    for (const char* name : {"no-rir", "minutes", "validate-every"}) {
      if (arguments.has(name)) throw InputError(fmt::format("--{} needs --preset paper", name));
    }
    return {};
  }
  if (preset != "paper") {
    throw InputError(fmt::format("--preset is \"{}\"; it must be default or paper", preset));
  }
  PaperOptions options;
  if (arguments.has("no-rir")) options.inputs = learn::paper::Inputs::no_rir;
  if (directional_of(arguments) == learn::Directional::with_pose) {
    if (arguments.has("no-rir")) throw InputError("--no-rir with --directional needs --no-pose");
    options.inputs = learn::paper::Inputs::with_pose;
  }
  if (arguments.has("minutes")) options.minutes = arguments.number("minutes", 1e-6, 1e7);
  if (arguments.has("validate-every")) {
    options.validate_every = arguments.integer("validate-every", 1, 1'000'000'000);
  }
  return options;
}

HeatmapTraining training_of(const Arguments& arguments, bool is_paper) {
  const double usual_rate = is_paper ? learn::paper::kLearningRate : kDefaults.learning_rate;
  const int usual_patience = is_paper ? learn::paper::kPatience : kDefaults.patience;
  return {.steps = arguments.integer("steps", 1, 1'000'000'000),
          .batch = static_cast<int>(arguments.integer("batch", 1, 1024)),
          .seed = static_cast<std::uint64_t>(
              arguments.integer("seed", 0, std::numeric_limits<std::int64_t>::max())),
          .learning_rate = arguments.has("learning-rate")
                               ? arguments.number("learning-rate", 1e-9, 1000)
                               : usual_rate,
          .split = {arguments.number("hold-out", 0, 0.9), arguments.number("validation", 0, 0.5)},
          .patience = arguments.has("patience")
                          ? static_cast<int>(arguments.integer("patience", 0, 1000))
                          : usual_patience,
          .precision = learn::precision_named(arguments.text("precision")),
          .directional = directional_of(arguments)};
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
  const std::optional<PaperOptions> paper = paper_options_of(arguments);
  const HeatmapTraining training = training_of(arguments, paper.has_value());
  const TrainingFiles files{arguments.text("output")};
  std::vector<io::Dataset> datasets;
  ranks.together([&] {
    for (const std::string& folder : arguments.texts("DIR")) datasets.emplace_back(folder);
  });
  check_trainable(datasets, training.split);
  if (training.directional != learn::Directional::no)
    std::ranges::for_each(datasets, require_directions);
  ranks.on_root([&] {
    io::check_model_destination(files.model);
    io::check_model_destination(files.checkpoint());
  });
  call.use_all_cores(training.batch);

  const Progress clock("steps", training.steps, nullptr);
  const Corpus corpus = split_corpus(datasets, training.split, ranks);
  std::FILE* log = ranks.is_root() ? stderr : nullptr;
  const TrainingSummary summary = paper
                                      ? train_paper(corpus, training, *paper, files, ranks, log)
                                      : train_heatmaps(corpus, training, files, ranks, log).summary;
  ranks.on_root([&] {
    std::filesystem::rename(files.checkpoint(), files.model);
    report(files, corpus, summary, training.batch, clock.elapsed_s(), ranks.size());
  });
}

Option with_default(const char* name, const char* value, const char* help, auto preset) {
  return {name, value, help, Times::at_most_once, fmt::format("{}", preset)};
}

Option by_preset(const char* name, const char* value, const char* help, auto usual, auto paper) {
  return {name, value, fmt::format("{} (default: {}; paper: {})", help, usual, paper)};
}

const Registration registration({
    .name = "train",
    .summary = "Train a model on a dataset",
    .details =
        "The dataset must store waveforms or echograms. The model is the same, to rounding, on\n"
        "any number of ranks; ranks beyond --batch have nothing to do, and --preset paper\nrefuses "
        "them.",
    .operands = {{"TASK", "heatmap: maps of T30, EDT, C50 and DRR from a plan and a response"},
                 {"DIR", "the dataset, or several", Times::at_least_once}},
    .options =
        {{"output,o", "MODEL", "the file to write; it may replace a model, and nothing else",
          Times::once},
         with_default("preset", "default|paper",
                      "paper: the ResNet U-Net of \"Scene-wide Acoustic Parameter Estimation\"",
                      "default"),
         with_default("steps", "N", "updates of the weights", kDefaults.steps),
         with_default("batch", "N", "samples in a step, over all ranks", kDefaults.batch),
         with_default("seed", "N", "for the first weights and the samples", kDefaults.seed),
         by_preset("learning-rate", "R", "at its peak", kDefaults.learning_rate,
                   learn::paper::kLearningRate),
         with_default("hold-out", "SHARE", "of the geometries, kept for evaluate",
                      kDefaults.split.held_out),
         with_default("validation", "SHARE",
                      "of the other geometries, which choose the weights to keep",
                      kDefaults.split.validation),
         by_preset("patience", "N", "validations without a new best before it stops; 0 never stops",
                   kDefaults.patience, learn::paper::kPatience),
         with_default("precision", "fp32|bf16", "of the convolutions; the model is fp32 either way",
                      learn::name_of(kDefaults.precision)),
         {"directional", "", "learn the maps of a beam that points in any direction"},
         {"no-pose", "", "directional: do not tell the model where the beam points"},
         {"minutes", "M", "paper: stop after this long, if the steps have not ended"},
         {"validate-every", "N", "paper: steps (default: a tenth of all, within 100 to 1000)"},
         {"no-rir", "", "paper: leave out the reference's spectrogram"},
         device_option()},
    .runs_on = RunsOn::all_ranks,
    .run = run,
});

}  // namespace
}  // namespace echofield::workflows
