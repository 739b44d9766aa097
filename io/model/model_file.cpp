#include "io/model/model_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/dataset/version.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/model/weights.hpp"
#include "io/staging/staged_file.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;

const std::string kFormat = "echofield model";
const std::string kTask = "heatmap";
const std::string kArchitecture = "film-unet";

constexpr std::int64_t kMaxLevels = 10;
constexpr int kMaxWidth = 1024;
constexpr std::int64_t kMaxGeometries = 100'000'000;

bool is_model(const fs::path& path) {
  try {
    return fs::is_regular_file(path) &&
           hdf5::File::open(path).attribute<std::string>("format") == kFormat;
  } catch (const InputError&) {
    return false;
  }
}

void check_kind(const hdf5::File& file) {
  const auto newer = [&](const std::string& what) {
    file.place().fail(fmt::format("{} is unknown to echofield {}; the model was made by version {}",
                                  what, program_version(), file.attribute<std::string>("version")));
  };
  const int version = file.attribute<int>("format_version");
  if (version != kModelFormatVersion) newer(fmt::format("model format {}", version));
  const auto task = file.attribute<std::string>("task");
  if (task != kTask) file.place().fail(fmt::format("it is a {} model, not a heatmap model", task));
  const auto architecture = file.attribute<std::string>("architecture");
  if (architecture != kArchitecture) newer(fmt::format("the architecture \"{}\"", architecture));
  const int features = file.attribute<int>("feature_set");
  if (features != learn::kFeatureSet) newer(fmt::format("feature set {}", features));
}

template <class T>
std::vector<T> read_list(const hdf5::File& file, const std::string& name, std::int64_t longest) {
  const hdf5::Array array = file.array(name);
  if (array.shape().size() != 1 || array.rows() > longest) {
    array.place().fail(fmt::format("it must be a list of at most {} numbers", longest));
  }
  return array.read<T>(0, array.rows());
}

learn::UNetShape read_shape(const hdf5::File& file) {
  learn::UNetShape shape{read_list<int>(file, "widths", kMaxLevels),
                         file.attribute<int>("context_width")};
  const auto valid = [](int width) { return width >= 1 && width <= kMaxWidth; };
  if (shape.widths.empty() || !std::ranges::all_of(shape.widths, valid) ||
      !valid(shape.context_width)) {
    file.place().fail(fmt::format("the network's widths must lie in 1..{}", kMaxWidth));
  }
  return shape;
}

learn::HeatmapModel model_in(const hdf5::File& file) {
  check_kind(file);

  learn::HeatmapModel model;
  model.shape = read_shape(file);
  model.max_references = clamp(file.attribute<int>("max_references"), 1, learn::kMaxReferences);
  model.longest_side_m = file.attribute<double>("longest_side_m");
  model.training = file.attribute<std::string>("training");
  model.trained_geometries = read_list<std::uint64_t>(file, "trained_geometries", kMaxGeometries);
  std::ranges::sort(model.trained_geometries);
  const learn::UNet unet(model.shape);
  for (const learn::Parameter& parameter : unet.network.parameters().list()) {
    model.weights.push_back(read_weights(file, parameter));
  }
  return model;
}

}  // namespace

void check_model_destination(const fs::path& path) {
  std::error_code ignored;
  // An empty file holds nothing to lose, and mktemp leaves one.
  if (fs::is_regular_file(path, ignored) && !fs::is_empty(path) && !is_model(path)) {
    throw InputError(fmt::format(
        "{}: it exists and is not an echofield model; remove it, or choose another name",
        path.string()));
  }
  const StagedFile trial(path);
}

void write_model(const fs::path& path, const learn::HeatmapModel& model) {
  check_model_destination(path);
  StagedFile staged(path);
  hdf5::File file = hdf5::File::create(staged.path());
  file.set_attribute("format", kFormat);
  file.set_attribute("format_version", kModelFormatVersion);
  file.set_attribute("version", std::string(program_version()));
  file.set_attribute("task", kTask);
  file.set_attribute("architecture", kArchitecture);
  file.set_attribute("feature_set", learn::kFeatureSet);
  file.set_attribute("context_width", model.shape.context_width);
  file.set_attribute("max_references", model.max_references);
  file.set_attribute("longest_side_m", model.longest_side_m);
  file.set_attribute("training", model.training);
  file.write("widths", model.shape.widths);
  file.write("trained_geometries", model.trained_geometries);
  write_weights(file, model.weights);
  file.close();
  staged.commit();
}

learn::HeatmapModel read_model(const fs::path& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    throw InputError(fmt::format("{}: it is a folder, not a model file", path.string()));
  }
  const hdf5::File file = hdf5::File::open(path);
  if (!is_model(path)) file.place().fail("it is not an echofield model");
  return model_in(file);
}

learn::HeatmapModel read_model(std::span<const char> image, const std::string& name) {
  return model_in(hdf5::File::open(image, name));
}

}  // namespace echofield::io
