#include <fmt/core.h>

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
          .held_out_share = arguments.number("hold-out", 0, 0.9),
          .precision = learn::precision_named(arguments.text("precision"))};
}

void run(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Ranks& ranks = call.ranks;
  if (arguments.text("TASK") != "heatmap") {
    throw InputError(fmt::format("there is no task \"{}\"; this version trains: heatmap",
                                 arguments.text("TASK")));
  }
  const HeatmapTraining training = training_of(arguments);
  const std::string& output = arguments.text("output");
  const io::Dataset dataset = ranks.together([&] { return io::Dataset(arguments.text("DIR")); });
  check_trainable(dataset, training);
  ranks.on_root([&] { io::check_model_destination(output); });
  call.use_all_cores(training.batch);

  const Progress clock("steps", training.steps, nullptr);
  const TrainedHeatmaps trained =
      train_heatmaps(dataset, training, ranks, ranks.is_root() ? stderr : nullptr);
  ranks.on_root([&] {
    io::write_model(output, trained.model);
    fmt::print("{}: {} steps of {} in {} on {} rank{}, final loss {:.4f}\n", output,
               with_commas(training.steps), training.batch, duration_text(clock.elapsed_s()),
               ranks.size(), ranks.size() == 1 ? "" : "s", trained.loss);
    fmt::print("geometries: {} trained on ({} sources), {} held out\n",
               with_commas(std::ssize(trained.model.trained_geometries)),
               with_commas(trained.sources), with_commas(trained.held_out_geometries));
    fmt::print("method: {}\n", trained.method);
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
                 {"DIR", "the dataset"}},
    .options = {{"output,o", "MODEL", "the file to write; it may replace a model, and nothing else",
                 Times::once},
                with_default("steps", "N", "updates of the weights", kDefaults.steps),
                with_default("batch", "N", "samples in a step, over all ranks", kDefaults.batch),
                with_default("seed", "N", "for the first weights and the samples", kDefaults.seed),
                with_default("learning-rate", "R", "at its peak", kDefaults.learning_rate),
                with_default("hold-out", "SHARE", "of the geometries, kept for evaluate",
                             kDefaults.held_out_share),
                with_default("precision", "fp32|bf16",
                             "of the convolutions; the model is fp32 either way",
                             learn::name_of(kDefaults.precision)),
                device_option()},
    .runs_on = RunsOn::all_ranks,
    .run = run,
});

}  // namespace
}  // namespace echofield::workflows
