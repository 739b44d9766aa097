#include <fmt/core.h>

#include "io/model/localizer_file.hpp"
#include "workflows/commands/tasks.hpp"
#include "workflows/localizer/sounds.hpp"
#include "workflows/localizer/tables.hpp"
#include "workflows/localizer/training.hpp"

namespace echofield::workflows {
namespace {

bool is_paper(const learn::LocalizerModel& model) {
  return std::holds_alternative<learn::PaperLocalizers>(model.method);
}

std::optional<Playback> playback_of(const Arguments& arguments) {
  if (!arguments.has("sounds")) {
    refuse_options(arguments, {"seconds", "snr"}, "--sounds");
    return {};
  }
  Playback playback{read_dry_sounds(arguments.texts("sounds"))};
  playback.seconds = arguments.optional_number("seconds", 0.1, 600).value_or(playback.seconds);
  playback.noise_db = arguments.optional_number("snr", -40, 200).value_or(playback.noise_db);
  return playback;
}

}  // namespace

void train_localizer_command(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Ranks& ranks = call.ranks;
  refuse_options(arguments, {"directional", "no-pose", "no-rir", "minutes", "validate-every"},
                 "the task heatmap");
  const bool paper = is_paper_preset(arguments);
  if (paper) {
    refuse_options(arguments, {"sounds", "steps", "batch", "learning-rate", "patience"},
                   "--preset default");
  }
  const Training training = training_of(arguments, kLocalizerTraining);
  const TrainingFiles files{arguments.text("output")};
  const std::vector<io::Dataset> datasets = open_for_training(call, files);
  const auto corpus =
      ranks.together([&] { return LocalizerCorpus(datasets, training.split.held_out); });
  const auto sounds = ranks.together([&] { return read_dry_sounds(arguments.texts("sounds")); });
  call.use_all_cores(training.batch);

  const Progress clock("steps", training.steps, nullptr);
  std::FILE* log = ranks.is_root() ? stderr : nullptr;
  const std::string split =
      fmt::format("responses: {} used, {} held out", with_commas(std::ssize(corpus.sources)),
                  with_commas(corpus.held_out));
  if (!paper) {
    const TrainingSummary summary = train_localizer(corpus, sounds, training, files, ranks, log);
    return finish_training(call, files, summary, training.batch, clock.elapsed_s(), split);
  }
  const PaperFit fit = fit_paper_localizers(corpus, training.seed, ranks, log);
  ranks.on_root([&] {
    io::write_localizer(files.model, fit.model);
    fmt::print("{}: fitted in {}\n{}\n{}", files.model.string(), duration_text(clock.elapsed_s()),
               split, fit.report);
  });
}

void evaluate_localizer_command(const Call& call) {
  constexpr std::int64_t kSoundsForARank = 500;
  const Arguments& arguments = call.arguments;
  const Ranks& ranks = call.ranks;
  refuse_options(arguments, {"references", "beams", "rim", "picture"}, "a heatmap model");
  std::vector<std::string> names = arguments.texts("also");
  names.insert(names.begin(), arguments.text("MODEL"));
  std::vector<learn::LocalizerModel> models;
  ranks.together([&] {
    for (const std::string& name : names) models.push_back(load_localizer(name));
  });
  const TestSet set = ranks.together([&] { return TestSet(arguments.text("DIR"), models); });
  const std::optional<Playback> playback = ranks.together([&] { return playback_of(arguments); });
  call.use_all_cores(divide_up<std::int64_t>(std::ssize(set.positions()), kSoundsForARank));

  LocalizerReport report{std::ssize(set.positions()), set.left_out(), {}, {}};
  const std::vector<Method> methods = ranks.together([&] {
    std::vector<Method> all;
    if (!is_paper(models.front())) {
      const learn::LocalizerModel shipped = load_localizer(kShippedPaperLocalizers);
      all = methods_of(shipped);
      if (set.is_known_to(shipped))
        report.notes.emplace_back("GLLiM was trained on these sources.");
    }
    for (std::size_t i = 0; i < models.size(); ++i) {
      for (Method& method : methods_of(models[i])) {
        if (i > 0)
          method = {names[i] + ": " + method.name, "", method.coordinates, method.estimate};
        all.push_back(std::move(method));
      }
    }
    return all;
  });
  if (playback) {
    report.notes.push_back(
        fmt::format("Each response carried {:g} s of sound, with noise {:g} dB below it.",
                    playback->seconds, playback->noise_db));
  }
  report.rows =
      evaluate_localizers(methods, set, playback, ranks, ranks.is_root() ? stderr : nullptr);
  ranks.on_root([&] { arguments.has("json") ? report.print_json() : report.print_tables(); });
}

}  // namespace echofield::workflows
