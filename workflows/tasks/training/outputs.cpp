#include "workflows/tasks/training/outputs.hpp"

#include <fmt/format.h>

#include <fstream>

#include "io/model/localizer_file.hpp"
#include "io/model/model_file.hpp"
#include "io/model/paper_file.hpp"
#include "io/pictures/page.hpp"
#include "sim/core/error.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

bool was_made_by(const fs::path& model, const std::string& task,
                 const learn::TrainingRecord& record) {
  if (io::model_kind(model).value_or(io::ModelKind{}).task != task) return false;
  try {
    const learn::TrainingRecord found =
        task == io::kLocalizerTask  ? io::read_localizer(model).record
        : io::is_paper_model(model) ? io::read_paper_model(model).record
                                    : io::read_model(model).record;
    // A model may add how its training went.
    return found.options.starts_with(record.options) &&
           found.data_solver_version == record.data_solver_version;
  } catch (const InputError&) {
    return false;  // It is damaged, and so worth making again.
  }
}

void copy_output(const fs::path& from, const fs::path& to, const io::Replaces& replaces) {
  const std::vector<char> bytes = bytes_of(from);
  io::write_whole(to, {bytes.data(), bytes.size()}, replaces);
}

}  // namespace

TrainingOutputs::TrainingOutputs(TrainingFiles files, const std::string& task,
                                 const learn::TrainingRecord& record)
    : files_(std::move(files)), earlier_model_(io::earlier_model(task)) {
  reserved_.emplace_back(files_.model, earlier_model_);
  // With its checkpoint still beside it, the model may be a copy taken on the way.
  is_finished_ =
      was_made_by(files_.model, task, record) && !was_made_by(files_.checkpoint(), task, record);
  if (is_finished_) return;
  reserved_.emplace_back(files_.checkpoint(), earlier_model_);
  reserved_.emplace_back(files_.log(), io::earlier_training_log());
  reserved_.emplace_back(files_.curves(), io::earlier_picture());
}

std::optional<fs::path> TrainingOutputs::install_checkpoint() const {
  std::optional<fs::path> kept;
  if (earlier_model_.is_of_kind(files_.model)) {
    for (int number = 1; !kept || fs::exists(fs::symlink_status(*kept)); ++number)
      kept = fmt::format("{}.replaced-{}", files_.model.string(), number);
    copy_output(files_.model, *kept, io::Replaces::nothing());
  }
  copy_output(files_.checkpoint(), files_.model, earlier_model_);
  fs::remove(files_.checkpoint());
  return kept;
}

std::vector<char> bytes_of(const fs::path& path) {
  std::vector<char> bytes(fs::file_size(path));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), std::ssize(bytes)))
    throw std::runtime_error(path.string() + ": cannot read it");
  return bytes;
}

}  // namespace echofield::workflows
