#include "workflows/tasks/heatmap/estimator.hpp"

#include <optional>

#include "learn/heatmap/ablation.hpp"
#include "learn/heatmap/model.hpp"
#include "sim/core/error.hpp"
#include "workflows/library/models/models.hpp"
#include "workflows/tasks/heatmap/paper_estimator.hpp"

namespace echofield::workflows {
namespace {

class DefaultEstimator final : public Estimator {
 public:
  explicit DefaultEstimator(learn::HeatmapModel model) : model_(std::move(model)) {}

  int max_references() const override { return model_.max_references; }
  learn::Directional directional() const override { return model_.shape.directional; }
  sim::Definitions definitions() const override {
    return learn::definitions_of(model_.shape.feature_set);
  }
  const learn::TrainingRecord& record() const override { return model_.record; }

  learn::Heatmap estimate(const Query& query) override {
    if (!predictor_) predictor_.emplace(model_);
    const learn::FloorMap& map = query.scene.map();
    std::vector references(query.references.begin(), query.references.end());
    for (std::size_t i = 0; definitions() != sim::Definitions::current && i < references.size();
         ++i) {
      const auto analysis =
          sim::analyze(query.pressure(i), query.scene.sample_rate(), definitions());
      references[i].sound = learn::describe_reference(analysis).value_or(references[i].sound);
    }
    if (query.ablation == Ablation::no_rir) {
      for (learn::Reference& reference : references) reference.sound = learn::typical_sound();
    } else if (query.ablation == Ablation::floormap_noise) {
      const learn::NoisyPlan noisy = learn::scatter_walls(map, query.view, query.random);
      for (learn::Reference& reference : references) reference = noisy.moved(reference);
      return predictor_->predict(noisy.map, noisy.view, references);
    }
    return predictor_->predict(map, query.view, references);
  }

 private:
  learn::HeatmapModel model_;
  std::optional<learn::HeatmapPredictor> predictor_;  ///< made late: a command may yet relaunch
};

}  // namespace

std::unique_ptr<Estimator> load_estimator(const std::string& name) {
  Model model = load_model(name, Task::heatmap);
  if (auto* paper = std::get_if<learn::paper::Model>(&model))
    return paper_estimator(std::move(*paper));
  return std::make_unique<DefaultEstimator>(std::get<learn::HeatmapModel>(std::move(model)));
}

}  // namespace echofield::workflows
