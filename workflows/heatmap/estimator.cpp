#include "workflows/heatmap/estimator.hpp"

#include <optional>

#include "io/model/model_file.hpp"
#include "io/model/paper_file.hpp"
#include "learn/heatmap/ablation.hpp"
#include "learn/heatmap/model.hpp"
#include "sim/core/error.hpp"
#include "workflows/heatmap/paper_estimator.hpp"
#include "workflows/models/shipped.hpp"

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

std::optional<sim::Beam> beam_for(learn::Directional directional, const std::string& model_name,
                                  std::optional<double> azimuth_deg) {
  if (directional == learn::Directional::no) {
    if (!azimuth_deg) return {};
    throw InputError(model_name +
                     ": the model is omnidirectional; --beam needs one trained with --directional");
  }
  if (azimuth_deg) return sim::Beam{*azimuth_deg};
  throw InputError(model_name + ": the model is directional; give the beam's azimuth with --beam");
}

learn::HeatmapModel load_model(const std::string& name) {
  if (!names_shipped(name, kShippedModel)) return io::read_model(name);
  return io::read_model(shipped_heatmaps(), "the shipped model");
}

std::unique_ptr<Estimator> load_estimator(const std::string& name) {
  if (io::is_paper_model(name)) return paper_estimator(io::read_paper_model(name));
  return std::make_unique<DefaultEstimator>(load_model(name));
}

}  // namespace echofield::workflows
