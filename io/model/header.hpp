#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/hdf5.hpp"
#include "io/staging/checksums.hpp"
#include "io/staging/staged_file.hpp"
#include "learn/heatmap/directional.hpp"
#include "learn/train/record.hpp"

/// What the files of all models share. docs/formats.md describes it.
namespace echofield::io {

inline constexpr int kModelFormatVersion = 1;

inline constexpr const char* kLocalizerTask = "localizer";
inline constexpr std::int64_t kMaxSeenRooms = 100'000'000;

struct ModelKind {
  std::string task, architecture;
};

/// Nothing unless the file says that it is a model. It may yet be damaged.
std::optional<ModelKind> model_kind(const std::filesystem::path& path);

/// What a model of this task may replace: a localizer another, and a heatmap model any other.
Replaces earlier_model(const std::string& task);

/// Writes the header and what `fill` adds, and then moves the file into place.
void write_model_file(const std::filesystem::path& path, const ModelKind& kind,
                      const learn::TrainingRecord& record,
                      const std::function<void(hdf5::File&)>& fill);

/// Throws InputError unless it is a model in a format that this version knows.
hdf5::File open_model_file(const std::filesystem::path& path);

/// Throws InputError: `what` is newer than this program.
[[noreturn]] void refuse_newer(const hdf5::File& file, const std::string& what);

std::string heatmap_task(learn::Directional directional);
/// Throws InputError unless the file's task is one of these.
learn::Directional read_heatmap_task(const hdf5::File& file);

learn::TrainingRecord read_training_record(const hdf5::File& file);

/// With a checksum, which `read_checked` compares.
template <class T>
void write_checked(hdf5::File& file, const std::string& name, const std::vector<T>& values,
                   const hdf5::Shape& shape = {}) {
  file.write(name, values, shape)
      .set_attribute("xxh3", checksum_of(std::as_bytes(std::span(values))));
}

/// All of an array. Those of version 0.2.0 have no checksum.
template <class T>
std::vector<T> read_checked(const hdf5::Array& array) {
  std::vector<T> values = array.read<T>(0, array.rows());
  if (array.has_attribute("xxh3") &&
      array.attribute<std::uint64_t>("xxh3") != checksum_of(std::as_bytes(std::span(values))))
    array.place().fail("it is damaged: its values do not match its checksum");
  return values;
}

template <class T>
std::vector<T> read_list(const hdf5::File& file, const std::string& name, std::int64_t longest) {
  const hdf5::Array array = file.array(name);
  if (array.shape().size() != 1 || array.rows() > longest) {
    array.place().fail("it must be a list of at most " + std::to_string(longest) + " numbers");
  }
  return read_checked<T>(array);
}

}  // namespace echofield::io
