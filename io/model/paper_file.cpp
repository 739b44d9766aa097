#include "io/model/paper_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/dataset/version.hpp"
#include "io/model/model_file.hpp"
#include "io/model/weights.hpp"
#include "io/staging/staged_file.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

using learn::paper::Inputs;

const std::string kFormat = "echofield model";
const std::string kArchitecture = "paper-resnet-unet";
/// It also stands for the input channels and the scale of the output.
constexpr int kFormatVersion = 1;
constexpr std::int64_t kMaxGeometries = 100'000'000;

}  // namespace

bool is_paper_model(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  try {
    const hdf5::File file = hdf5::File::open(path);
    return file.attribute<std::string>("format") == kFormat &&
           file.attribute<std::string>("architecture") == kArchitecture;
  } catch (const InputError&) {
    return false;
  }
}

void write_paper_model(const std::filesystem::path& path, const learn::paper::Model& model) {
  check_model_destination(path);
  StagedFile staged(path);
  hdf5::File file = hdf5::File::create(staged.path());
  file.set_attribute("format", kFormat);
  file.set_attribute("format_version", kFormatVersion);
  file.set_attribute("version", std::string(program_version()));
  file.set_attribute("task", std::string("heatmap"));
  file.set_attribute("architecture", kArchitecture);
  file.set_attribute("input_channels", channels_of(model.inputs));
  file.set_attribute("training", model.training);
  file.write("trained_geometries", model.trained_geometries);
  write_weights(file, model.weights);
  file.close();
  staged.commit();
}

learn::paper::Model read_paper_model(const std::filesystem::path& path) {
  const hdf5::File file = hdf5::File::open(path);
  if (!is_paper_model(path)) file.place().fail("it is not a model of --preset paper");
  if (const int version = file.attribute<int>("format_version"); version != kFormatVersion) {
    file.place().fail(
        fmt::format("model format {} is unknown to echofield {}; the model was made by version {}",
                    version, program_version(), file.attribute<std::string>("version")));
  }
  learn::paper::Model model;
  const int channels = file.attribute<int>("input_channels");
  model.inputs = channels == channels_of(Inputs::all) ? Inputs::all : Inputs::no_rir;
  if (channels != channels_of(model.inputs)) file.place().fail("input_channels must be 4 or 5");
  model.training = file.attribute<std::string>("training");

  const hdf5::Array geometries = file.array("trained_geometries");
  if (geometries.shape().size() != 1 || geometries.rows() > kMaxGeometries) {
    geometries.place().fail(fmt::format("it must be a list of at most {} numbers", kMaxGeometries));
  }
  model.trained_geometries = geometries.read<std::uint64_t>(0, geometries.rows());
  std::ranges::sort(model.trained_geometries);

  const learn::paper::ResNet net(model.inputs);
  for (const learn::Parameters* group : {&net.network.parameters(), &net.regime.statistics}) {
    for (const learn::Parameter& p : group->list()) model.weights.push_back(read_weights(file, p));
  }
  return model;
}

}  // namespace echofield::io
