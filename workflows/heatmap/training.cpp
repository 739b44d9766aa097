#include "workflows/heatmap/training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "learn/heatmap/split.hpp"
#include "learn/heatmap/task.hpp"
#include "sim/core/error.hpp"
#include "workflows/heatmap/examples.hpp"
#include "workflows/heatmap/team.hpp"
#include "workflows/ranks/progress.hpp"

namespace echofield::workflows {
namespace {

/// Responses rendered and analysed for each source, from which its references are drawn.
constexpr std::size_t kReferencePool = 12;

struct Source {
  std::int64_t scene;
  std::int64_t number;
};

[[noreturn]] void refuse(const io::Dataset& dataset, const std::string& cause) {
  throw InputError(fmt::format("{}: {}", dataset.folder().string(), cause));
}

[[noreturn]] void refuse_split(const io::Dataset& dataset, std::size_t geometries, double share) {
  refuse(dataset,
         fmt::format("it has {} {}, and holding out {:g}% leaves none to train on; simulate "
                     "more scenes (see the recipe demo), or give --hold-out 0",
                     geometries, geometries == 1 ? "geometry" : "geometries", 100 * share));
}

std::unique_ptr<learn::Backend> backend_for(learn::Precision precision) {
  auto backend = learn::default_backend();
  if (const std::string obstacle = backend->obstacle_to(precision); !obstacle.empty()) {
    throw InputError(fmt::format("the precision is {}, but {}; give --precision fp32",
                                 learn::name_of(precision), obstacle));
  }
  return backend;
}

/// Gives the task the usable examples among `wanted`. Returns the most references that one has.
std::int64_t load_examples(const io::Dataset& dataset, std::span<const Source> sources,
                           std::span<const std::size_t> wanted, learn::HeatmapTask& task,
                           std::FILE* log) {
  Progress progress("maps prepared", std::ssize(wanted), log);
  std::optional<MappedScene> scene;
  std::int64_t most_references = 0;
  std::int64_t done = 0;
  for (const std::size_t number : wanted) {
    const Source source = sources[number];
    if (!scene || scene->index() != source.scene) scene.emplace(dataset, source.scene);
    learn::Example example = scene->example(source.number, kReferencePool);
    if (example.usable()) {
      most_references = std::max<std::int64_t>(most_references, std::ssize(example.references));
      task.add(number, std::move(example));
    }
    progress.update(++done);
  }
  return most_references;
}

/// Returns the mean loss of the last tenth of the steps.
double run_steps(learn::UNet& unet, learn::Backend& backend, learn::Task& task, learn::Slots slots,
                 learn::Allreduce& allreduce, const HeatmapTraining& training, std::FILE* log) {
  learn::TrainingOptions options;
  options.steps = training.steps;
  options.learning_rate = training.learning_rate;

  Progress progress("steps", training.steps, log);
  const std::int64_t last_steps = divide_up<std::int64_t>(training.steps, 10);
  double recent_loss = 0;
  double last_loss = 0;
  learn::train(
      unet.network, backend, task, slots, allreduce, options, [&](std::int64_t step, double loss) {
        recent_loss += (loss - recent_loss) / std::min(static_cast<double>(step + 1), 100.0);
        if (step >= training.steps - last_steps) {
          last_loss += loss / static_cast<double>(last_steps);
        }
        progress.update(step + 1, fmt::format("loss {:.3f}", recent_loss));
      });
  return last_loss;
}

}  // namespace

void check_trainable(const io::Dataset& dataset, const HeatmapTraining& training) {
  require_responses(dataset);
  if (dataset.scene_count() == 1 && training.held_out_share > 0) {
    refuse_split(dataset, 1, training.held_out_share);
  }
  for (std::int64_t scene = 0; scene < dataset.scene_count(); ++scene) {
    if (dataset.entry(scene).receivers > 1) return;
  }
  refuse(dataset,
         "each scene has one receiver, and a heatmap needs many; give the job a receiver grid");
}

TrainedHeatmaps train_heatmaps(const io::Dataset& dataset, const HeatmapTraining& training,
                               const Ranks& ranks, std::FILE* log) {
  check_trainable(dataset, training);
  const auto backend = ranks.together([&] { return backend_for(training.precision); });
  const std::vector<SceneOutline> outlines = outline_scenes(dataset, ranks);
  std::set<std::uint64_t> geometries;
  for (const SceneOutline& outline : outlines) geometries.insert(outline.geometry);

  TrainedHeatmaps trained;
  learn::HeatmapModel& model = trained.model;
  model.trained_geometries =
      learn::training_geometries({geometries.begin(), geometries.end()}, training.held_out_share);
  if (model.trained_geometries.empty()) {
    refuse_split(dataset, geometries.size(), training.held_out_share);
  }
  trained.held_out_geometries = std::ssize(geometries) - std::ssize(model.trained_geometries);

  std::vector<Source> sources;
  std::vector<learn::PixelGrid> grids;
  for (std::int64_t scene = 0; scene < dataset.scene_count(); ++scene) {
    if (!model.trained_on(outlines[scene].geometry)) continue;
    model.longest_side_m = std::max(model.longest_side_m, outlines[scene].grid.longest_side_m());
    for (std::int64_t source = 0; source < dataset.entry(scene).sources; ++source) {
      sources.push_back({scene, source});
      grids.push_back(outlines[scene].grid);
    }
  }
  trained.sources = std::ssize(sources);

  const Random random(training.seed);
  const learn::Schedule schedule(grids, training.batch, random.stream(0).key());
  const auto slots = learn::Slots::of_rank(training.batch, ranks.rank(), ranks.size());
  learn::UNet unet(model.shape, training.precision);
  unet.network.parameters().initialise(random.stream(1).key());
  learn::HeatmapTask task(unet, schedule, batch_helpers(ranks));
  const std::int64_t most_references = std::ranges::max(ranks.allgather(ranks.together([&] {
    return std::vector{load_examples(dataset, sources, schedule.examples_of(slots), task, log)};
  })));
  if (most_references == 0) {
    refuse(dataset,
           "no source has both a heatmap and a response that gives a decay time, C50 and "
           "DRR; are the responses too short, or the rooms anechoic?");
  }

  const auto allreduce = learn::make_allreduce(team_of(ranks));
  trained.method = fmt::format("{} in {}", backend->name(), learn::name_of(training.precision));
  if (ranks.size() > 1) trained.method += fmt::format(", gradients through {}", allreduce->name());
  trained.loss = run_steps(unet, *backend, task, slots, *allreduce, training, log);
  model.weights = unet.network.parameters().to_host();
  model.max_references =
      static_cast<int>(std::min<std::int64_t>(most_references, learn::kMaxReferences));
  model.training = fmt::format(
      "dataset = \"{}\"\nsteps = {}\nbatch = {}\nseed = {}\nlearning_rate = {}\nhold_out = {}\n"
      "precision = \"{}\"\n",
      dataset.provenance().fingerprint, training.steps, training.batch, training.seed,
      training.learning_rate, training.held_out_share, learn::name_of(training.precision));
  return trained;
}

}  // namespace echofield::workflows
