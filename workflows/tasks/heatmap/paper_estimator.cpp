#include "workflows/tasks/heatmap/paper_estimator.hpp"

#include "learn/paper/spectrogram.hpp"

namespace echofield::workflows {
namespace {

namespace paper = learn::paper;

class PaperEstimator final : public Estimator {
 public:
  explicit PaperEstimator(paper::Model model) : model_(std::move(model)), net_(model_.inputs) {}

  int max_references() const override { return 1; }
  learn::Directional directional() const override { return model_.directional; }
  const learn::TrainingRecord& record() const override { return model_.record; }

  learn::Heatmap estimate(const Query& query) override {
    if (!backend_) {
      backend_ = learn::default_backend();
      net_.assign(model_.weights);
      model_.weights.clear();
    }
    const sim::Scene& scene = query.scene.scene();
    const learn::FloorMap& map = query.scene.map();
    paper::Sample sample{{scene.mesh, map.height_m},
                         scene.sources[query.source],
                         query.references[0].position,
                         {},
                         query.view.beam};
    if (model_.inputs != paper::Inputs::no_rir && query.ablation != Ablation::no_rir) {
      sample.spectrogram = paper::mel_spectrogram(query.pressure(0), query.scene.sample_rate());
    }
    if (query.ablation == Ablation::floormap_noise) paper::scatter_walls(sample.plan, query.random);
    return paper::resampled(sample.plan, paper::infer(net_, *backend_, sample), map);
  }

 private:
  paper::Model model_;
  std::unique_ptr<learn::Backend> backend_;  ///< made late: a command may yet relaunch
  paper::ResNet net_;
};

}  // namespace

std::unique_ptr<Estimator> paper_estimator(paper::Model model) {
  return std::make_unique<PaperEstimator>(std::move(model));
}

}  // namespace echofield::workflows
