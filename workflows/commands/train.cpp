#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "io/model/header.hpp"
#include "learn/paper/task.hpp"
#include "sim/core/error.hpp"
#include "workflows/commands/tasks.hpp"
#include "workflows/localizer/training.hpp"

namespace echofield::workflows {
namespace {

constexpr Training kDefaults;

void run_train(const Call& call) {
  const std::string& task = call.arguments.text("TASK");
  if (task == "heatmap") return train_heatmap_command(call);
  if (task == "localizer") return train_localizer_command(call);
  throw InputError(
      fmt::format("there is no task \"{}\"; this version trains: heatmap, localizer", task));
}

Option with_default(const char* name, const char* value, const char* help, auto preset) {
  return {name, value, help, Times::at_most_once, fmt::format("{}", preset)};
}

const Registration train_command({
    .name = "train",
    .summary = "Train a model on a dataset",
    .details =
        "The dataset must store waveforms or echograms, and for a localizer be binaural. The model "
        "is\n"
        "the same, to rounding, on any number of ranks. Ranks beyond --batch have nothing to "
        "do.\nThe same command again goes on from where it was stopped.",
    .operands =
        {{"TASK",
          "heatmap: maps of T30, EDT, C50 and DRR from a plan and a response; localizer: where "
          "a sound came from"},
         {"DIR", "the dataset, or several", Times::at_least_once}},
    .options =
        {{"output,o", "MODEL", "the file to write; it may replace a model, and nothing else",
          Times::once},
         with_default("preset", "default|paper", "paper: the methods of the task's paper",
                      "default"),
         {"steps", "N", fmt::format("updates of the weights (default: {})", kDefaults.steps)},
         {"batch", "N",
          fmt::format("samples in a step, over all ranks (default: {}; localizer: {})",
                      kDefaults.batch, kLocalizerTraining.batch)},
         with_default("seed", "N", "for the first weights and the samples", kDefaults.seed),
         {"learning-rate", "R",
          fmt::format("at its peak (default: {}; paper: {}; localizer: {})",
                      kDefaults.learning_rate, learn::paper::kLearningRate,
                      kLocalizerTraining.learning_rate)},
         with_default("hold-out", "SHARE", "of the rooms, kept for evaluate",
                      kDefaults.split.held_out),
         with_default("validation", "SHARE", "of the other rooms, which choose the weights to keep",
                      kDefaults.split.validation),
         {"patience", "N",
          fmt::format("validations without a new best before it stops; 0 never stops (default: {}; "
                      "paper: {})",
                      kDefaults.patience, learn::paper::kPatience)},
         with_default("precision", "fp32|bf16", "of the convolutions; the model is fp32 either way",
                      learn::name_of(kDefaults.precision)),
         {"memory", "MB",
          "for prepared examples, on each rank; the rest are made as they are drawn (default: a "
          "third of its share)"},
         {"sounds", "PATH",
          "localizer: dry speech or other sound to learn recordings from; a file or a folder",
          Times::any},
         {"directional", "", "heatmap: learn the maps of a beam that points in any direction"},
         {"no-pose", "", "directional: do not tell the model where the beam points"},
         {"minutes", "M", "heatmap, paper: stop after this long, if the steps have not ended"},
         {"validate-every", "N",
          "heatmap, paper: steps (default: a tenth of all, within 100 to 1000)"},
         {"no-rir", "", "heatmap, paper: leave out the reference's spectrogram"},
         device_option()},
    .runs_on = RunsOn::all_ranks,
    .resumes = true,
    .run = run_train,
});

}  // namespace

void refuse_options(const Arguments& arguments, std::initializer_list<const char*> names,
                    const char* needs) {
  for (const char* name : names) {
    if (arguments.has(name)) throw InputError(fmt::format("--{} needs {}", name, needs));
  }
}

bool is_paper_preset(const Arguments& arguments) {
  const std::string& preset = arguments.text("preset");
  if (preset == "default" || preset == "paper") return preset == "paper";
  throw InputError(fmt::format("--preset is \"{}\"; it must be default or paper", preset));
}

Training training_of(const Arguments& arguments, Training defaults) {
  const auto whole = [&](const char* name, std::int64_t usual, std::int64_t least,
                         std::int64_t most) {
    return arguments.has(name) ? arguments.integer(name, least, most) : usual;
  };
  const std::optional<double> megabytes = arguments.optional_number("memory", 0, 1e9);
  return {
      .steps = whole("steps", defaults.steps, 1, 1'000'000'000),
      .batch =
          static_cast<int>(whole("batch", defaults.batch, 1, 128 * std::int64_t{defaults.batch})),
      .seed = static_cast<std::uint64_t>(
          arguments.integer("seed", 0, std::numeric_limits<std::int64_t>::max())),
      .learning_rate =
          arguments.optional_number("learning-rate", 1e-9, 1000).value_or(defaults.learning_rate),
      .split = {arguments.number("hold-out", 0, 0.9), arguments.number("validation", 0, 0.5)},
      .patience = static_cast<int>(whole("patience", defaults.patience, 0, 1000)),
      .precision = learn::precision_named(arguments.text("precision")),
      .directional = defaults.directional,
      .memory_bytes = megabytes ? std::optional(1e6 * *megabytes) : std::nullopt};
}

std::vector<io::Dataset> open_for_training(const Call& call, const TrainingFiles& files) {
  std::vector<io::Dataset> datasets;
  call.ranks.together([&] {
    for (const std::string& folder : call.arguments.texts("DIR")) datasets.emplace_back(folder);
  });
  call.ranks.on_root([&] {
    io::check_model_destination(files.model);
    io::check_model_destination(files.checkpoint());
  });
  return datasets;
}

void finish_training(const Call& call, const TrainingFiles& files, const TrainingSummary& summary,
                     int batch, double seconds, const std::string& split) {
  call.ranks.on_root([&] {
    std::filesystem::rename(files.checkpoint(), files.model);
    std::filesystem::remove(summary.state);
    const int ranks = call.ranks.size();
    fmt::print("{}: {} steps of {} in {} on {} rank{}, final loss {:.4f}\n", files.model.string(),
               with_commas(summary.steps), batch, duration_text(seconds), ranks,
               ranks == 1 ? "" : "s", summary.loss);
    if (!std::isnan(summary.validation_loss)) {
      fmt::print("kept: the weights of step {}, with validation loss {:.4f}\n",
                 with_commas(summary.best_step), summary.validation_loss);
    }
    fmt::print("{}\nmethod: {}\nlog: {}, {}\n", split, summary.method, files.log().string(),
               files.curves().string());
  });
}

}  // namespace echofield::workflows
