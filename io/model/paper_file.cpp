#include "io/model/paper_file.hpp"

#include "io/model/header.hpp"
#include "io/model/weights.hpp"

namespace echofield::io {
namespace {

using learn::paper::Inputs;

/// It also stands for the input channels and the scale of the output.
const std::string kPaperArchitecture = "paper-resnet-unet";

}  // namespace

bool is_paper_model(const std::filesystem::path& path) {
  const std::optional<ModelKind> kind = model_kind(path);
  return kind && kind->architecture == kPaperArchitecture;
}

void write_paper_model(const std::filesystem::path& path, const learn::paper::Model& model) {
  write_model_file(path, {heatmap_task(model.directional), kPaperArchitecture}, model.record,
                   [&](hdf5::File& file) {
                     file.set_attribute("input_channels", channels_of(model.inputs));

                     write_weights(file, model.weights);
                   });
}

learn::paper::Model read_paper_model(const std::filesystem::path& path) {
  const hdf5::File file = open_model_file(path);
  if (!is_paper_model(path)) file.place().fail("it is not a model of --preset paper");
  learn::paper::Model model;
  const int channels = file.attribute<int>("input_channels");
  if (channels < channels_of(Inputs::no_rir) || channels > channels_of(Inputs::with_pose)) {
    file.place().fail("input_channels must be 4, 5 or 6");
  }
  model.inputs = static_cast<Inputs>(channels);
  model.directional = read_heatmap_task(file);
  model.record = read_training_record(file);

  const learn::paper::ResNet net(model.inputs);
  for (const learn::Parameters* group : {&net.network.parameters(), &net.regime.statistics}) {
    for (const learn::Parameter& p : group->list()) model.weights.push_back(read_weights(file, p));
  }
  return model;
}

}  // namespace echofield::io
