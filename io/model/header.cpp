#include "io/model/header.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/dataset/version.hpp"
#include "io/staging/staged_file.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;

const std::string kFormat = "echofield model";
constexpr std::int64_t kMaxGeometries = 100'000'000;

}  // namespace

std::optional<ModelKind> model_kind(const fs::path& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return {};
  try {
    const hdf5::File file = hdf5::File::open(path);
    if (file.attribute<std::string>("format") != kFormat) return {};
    return ModelKind{file.attribute<std::string>("task"),
                     file.attribute<std::string>("architecture")};
  } catch (const InputError&) {
    return {};
  }
}

void check_model_destination(const fs::path& path) {
  std::error_code ignored;
  // An empty file holds nothing to lose, and mktemp leaves one.
  if (fs::is_regular_file(path, ignored) && !fs::is_empty(path) && !model_kind(path)) {
    throw InputError(fmt::format(
        "{}: it exists and is not an echofield model; remove it, or choose another name",
        path.string()));
  }
  const StagedFile trial(path);
}

void write_model_file(const fs::path& path, const ModelKind& kind,
                      const std::function<void(hdf5::File&)>& fill) {
  check_model_destination(path);
  StagedFile staged(path);
  hdf5::File file = hdf5::File::create(staged.path());
  file.set_attribute("format", kFormat);
  file.set_attribute("format_version", kModelFormatVersion);
  file.set_attribute("version", std::string(program_version()));
  file.set_attribute("task", kind.task);
  file.set_attribute("architecture", kind.architecture);
  fill(file);
  file.close();
  staged.commit();
}

hdf5::File open_model_file(const fs::path& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    throw InputError(fmt::format("{}: it is a folder, not a model file", path.string()));
  }
  hdf5::File file = hdf5::File::open(path);
  if (!model_kind(path)) file.place().fail("it is not an echofield model");
  if (const int version = file.attribute<int>("format_version"); version != kModelFormatVersion) {
    refuse_newer(file, fmt::format("model format {}", version));
  }
  return file;
}

void refuse_newer(const hdf5::File& file, const std::string& what) {
  file.place().fail(fmt::format("{} is unknown to echofield {}; the model was made by version {}",
                                what, program_version(), file.attribute<std::string>("version")));
}

std::string heatmap_task(learn::Directional directional) {
  if (directional == learn::Directional::no) return "heatmap";
  return directional == learn::Directional::with_pose ? "directional heatmap"
                                                      : "directional heatmap without pose";
}

learn::Directional read_heatmap_task(const hdf5::File& file) {
  using enum learn::Directional;
  const auto task = file.attribute<std::string>("task");
  for (const learn::Directional directional : {no, with_pose, without_pose}) {
    if (task == heatmap_task(directional)) return directional;
  }
  file.place().fail(fmt::format("it is a {} model, not a heatmap model", task));
}

std::vector<std::uint64_t> read_trained_geometries(const hdf5::File& file) {
  auto geometries = read_list<std::uint64_t>(file, "trained_geometries", kMaxGeometries);
  std::ranges::sort(geometries);
  return geometries;
}

}  // namespace echofield::io
