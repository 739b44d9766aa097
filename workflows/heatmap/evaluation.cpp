#include "workflows/heatmap/evaluation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/core/error.hpp"
#include "workflows/heatmap/examples.hpp"
#include "workflows/ranks/progress.hpp"

namespace echofield::workflows {
namespace {

constexpr std::size_t kSamplesPerSource = 4;

struct SceneResult {
  std::int64_t scene = 0;
  std::int64_t sources = 0;
  std::int64_t samples = 0;
  learn::Score model{};
  learn::Score input_rir{};
};

SceneResult score_scene(learn::HeatmapPredictor& predictor, const MappedScene& scene,
                        std::size_t count) {
  SceneResult result{.scene = scene.index()};
  for (std::int64_t source = 0; source < std::ssize(scene.scene().sources); ++source) {
    const learn::Example example = scene.example(source, kSamplesPerSource * count);
    if (!example.usable() || example.references.size() < count) continue;
    ++result.sources;
    for (std::span rest(example.references); rest.size() >= count; rest = rest.subspan(count)) {
      const auto references = rest.first(count);
      result.model.add(predictor.predict(scene.map(), example.view, references), example.truth);
      result.input_rir.add(learn::input_rir_baseline(scene.map(), references), example.truth);
      ++result.samples;
    }
  }
  return result;
}

}  // namespace

void check_reference_count(const learn::HeatmapModel& model, std::size_t count) {
  if (count <= static_cast<std::size_t>(model.max_references)) return;
  throw InputError(fmt::format("{} reference responses are too many: the model takes at most {}",
                               count, model.max_references));
}

HeatmapEvaluation evaluate_heatmaps(const learn::HeatmapModel& model, const io::Dataset& dataset,
                                    int references, const Ranks& ranks, std::FILE* log) {
  require_responses(dataset);
  check_reference_count(model, references);
  const std::vector<SceneOutline> outlines = outline_scenes(dataset, ranks);
  std::vector<std::int64_t> unseen;
  for (std::int64_t scene = 0; scene < dataset.scene_count(); ++scene) {
    if (!model.trained_on(outlines[scene].geometry)) unseen.push_back(scene);
  }
  if (unseen.empty()) {
    throw InputError(fmt::format(
        "{}: the model was trained on every geometry here; score it on a dataset with another seed",
        dataset.folder().string()));
  }

  std::vector<SceneResult> results = ranks.allgather(ranks.together([&] {
    learn::HeatmapPredictor predictor(model);
    Progress progress("scenes scored", std::ssize(unseen), log);
    std::vector<SceneResult> mine;
    for (std::int64_t i = ranks.rank(); i < std::ssize(unseen); i += ranks.size()) {
      mine.push_back(score_scene(predictor, MappedScene(dataset, unseen[i]), references));
      progress.update(std::min<std::int64_t>(i + ranks.size(), std::ssize(unseen)));
    }
    return mine;
  }));
  std::ranges::sort(results, {}, &SceneResult::scene);

  HeatmapEvaluation total;
  total.references = references;
  total.trained_scenes = dataset.scene_count() - std::ssize(unseen);
  std::set<std::uint64_t> geometries;
  for (const SceneResult& result : results) {
    total.unusable_sources += dataset.entry(result.scene).sources - result.sources;
    if (result.sources == 0) continue;
    geometries.insert(outlines[result.scene].geometry);
    ++total.scenes;
    total.sources += result.sources;
    total.samples += result.samples;
    total.model.add(result.model);
    total.input_rir.add(result.input_rir);
  }
  total.geometries = std::ssize(geometries);
  if (total.samples == 0) {
    throw InputError(fmt::format(
        "{}: no source has both a heatmap and {} response{} with a decay time, C50 and DRR",
        dataset.folder().string(), references, references == 1 ? "" : "s"));
  }
  return total;
}

}  // namespace echofield::workflows
