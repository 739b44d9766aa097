#include "io/model/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/dataset/version.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;

const std::string kFormat = "echofield model";
constexpr std::int64_t kMoments = std::tuple_size_v<learn::RoomMoments>;

void write_record(hdf5::File& file, const learn::TrainingRecord& record) {
  file.set_attribute("training", record.options);
  file.set_attribute("solver_version", record.solver_version);
  file.set_attribute("data_solver_version", record.data_solver_version);
  write_checked(file, "trained_geometries", record.rooms.fingerprints());
  std::vector<float> values;
  for (const learn::RoomMoments& moments : record.rooms.moments())
    values.insert(values.end(), moments.begin(), moments.end());
  write_checked(file, "trained_moments", values, {std::ssize(values) / kMoments, kMoments});
}

std::vector<learn::RoomMoments> read_moments(const hdf5::File& file) {
  if (!file.has("trained_moments")) return {};
  const hdf5::Array array = file.array("trained_moments");
  if (array.rows() > kMaxSeenRooms || array.row_size() != kMoments)
    array.place().fail("it must have four columns");
  const std::vector<float> values = read_checked<float>(array);
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    array.place().fail("it holds values that are not finite");
  std::vector<learn::RoomMoments> moments(array.rows());
  for (std::size_t i = 0; i < values.size(); ++i) moments[i / kMoments][i % kMoments] = values[i];
  return moments;
}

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

Replaces earlier_model(const std::string& task) {
  const bool localizer = task == kLocalizerTask;
  return {localizer ? "an echofield model that localizes" : "an echofield model of heatmaps",
          [localizer](const fs::path& path) {
            const std::optional<ModelKind> kind = model_kind(path);
            return kind && (kind->task == kLocalizerTask) == localizer;
          }};
}

void write_model_file(const fs::path& path, const ModelKind& kind,
                      const learn::TrainingRecord& record,
                      const std::function<void(hdf5::File&)>& fill) {
  StagedFile(path, earlier_model(kind.task)).write([&](const fs::path& staged) {
    hdf5::File file = hdf5::File::create(staged);
    file.set_attribute("format", kFormat);
    file.set_attribute("format_version", kModelFormatVersion);
    file.set_attribute("version", std::string(program_version()));
    file.set_attribute("task", kind.task);
    file.set_attribute("architecture", kind.architecture);
    write_record(file, record);
    fill(file);
    file.close();
  });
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

learn::TrainingRecord read_training_record(const hdf5::File& file) {
  // Files from before these attributes were made by the solver of their release.
  const auto solver = [&](const char* name) {
    if (file.has_attribute(name)) return file.attribute<int>(name);
    return file.attribute<std::string>("version") == "0.1.0" ? 1 : 3;
  };
  learn::TrainingRecord record{file.attribute<std::string>("training"),
                               solver("data_solver_version"), solver("solver_version")};
  if (file.has("trained_geometries") || file.attribute<std::string>("task") != kLocalizerTask) {
    record.rooms = {read_list<std::uint64_t>(file, "trained_geometries", kMaxSeenRooms),
                    read_moments(file)};
  }
  return record;
}

}  // namespace echofield::io
