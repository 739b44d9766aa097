#include "workflows/models/networks.hpp"

#include "io/model/header.hpp"
#include "io/model/paper_file.hpp"
#include "sim/core/error.hpp"
#include "workflows/heatmap/estimator.hpp"
#include "workflows/localizer/methods.hpp"
#include "workflows/models/shipped.hpp"

namespace echofield::workflows {

LoadedNetwork load_network(const std::string& name) {
  const bool shipped = names_shipped(name, "heatmap") || names_shipped(name, "localizer");
  const std::string file = shipped ? kShippedModel : name;
  if (names_shipped(name, kShippedModel))
    throw InputError("two models are shipped; name \"heatmap\" or \"localizer\"");
  if (shipped ? name == "localizer"
              : io::model_kind(name).value_or(io::ModelKind{}).task == "localizer") {
    const learn::LocalizerModel model = load_localizer(file);
    const auto* weights = std::get_if<learn::LocalizerWeights>(&model.method);
    if (weights == nullptr) throw InputError(name + ": TDOA and GLLiM are no network");
    const auto net = std::make_shared<learn::LocalizerNet>(weights->shape);
    net->network.parameters().assign(weights->arrays);
    return {{net, &net->network}, {{"cues", net->cues}}};
  }
  if (!shipped && io::is_paper_model(name)) {
    const learn::paper::Model model = io::read_paper_model(name);
    const auto net = std::make_shared<learn::paper::ResNet>(model.inputs);
    net->assign(model.weights);
    return {{net, &net->network}, {{"image", net->image, learn::paper::kSide}}};
  }
  const learn::HeatmapModel model = load_model(file);
  const auto net = std::make_shared<learn::UNet>(model.shape);
  net->network.parameters().assign(model.weights);
  return {{net, &net->network}, {{"pixels", net->pixels}, {"scene", net->scene, 1}}};
}

}  // namespace echofield::workflows
