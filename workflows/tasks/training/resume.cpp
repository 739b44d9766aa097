#include "workflows/tasks/training/resume.hpp"

#include <fmt/format.h>

#include "io/model/header.hpp"
#include "io/staging/checksums.hpp"
#include "io/training/state_file.hpp"
#include "sim/core/error.hpp"
#include "workflows/runtime/timings.hpp"
#include "workflows/tasks/training/outputs.hpp"

namespace echofield::workflows {

namespace fs = std::filesystem;

bool has_state_to_resume(const fs::path& model) {
  const std::string start = model.filename().string() + ".resume-";
  return std::ranges::any_of(
      fs::directory_iterator(fs::absolute(model).parent_path()), [&](const fs::path& file) {
        return file.filename().native().starts_with(start) && io::is_own_training_state(file);
      });
}

Resumer::Resumer(const std::string& identity, Monitor& monitor, const Ranks& ranks)
    : monitor_(monitor), ranks_(ranks) {
  if (monitor.files().model.empty()) return;
  io::Checksum name;
  name.add(std::as_bytes(std::span(identity)));
  path_ = fmt::format("{}.resume-{:08x}", monitor.files().model.string(), name.value() >> 32);
}

void Resumer::attach(std::vector<DeviceArray<float>*> arrays) {
  const Timed timed(Activity::io);
  arrays_ = std::move(arrays);
  io::TrainingState state;
  ranks_.on_root([&] {
    if (path_.empty() || !fs::exists(path_)) return;
    state = io::read_training_state(path_);
    if (!std::ranges::equal(state.arrays, arrays_, {}, &std::vector<float>::size,
                            &DeviceArray<float>::size)) {
      throw InputError(path_.string() +
                       ": it does not fit this network; remove it to train from the start");
    }
    if (state.best_model.empty()) return;
    io::write_whole(monitor_.files().checkpoint(),
                    {state.best_model.data(), state.best_model.size()},
                    {"an echofield model",
                     [](const fs::path& path) { return io::model_kind(path).has_value(); }});
  });
  ranks_.broadcast(state.history);
  if (state.history.empty()) return;
  monitor_.restore(state.history);
  saved_at_s_ = monitor_.elapsed_s();
  state.arrays.resize(arrays_.size());
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    ranks_.broadcast(state.arrays[i]);
    arrays_[i]->upload(state.arrays[i]);
  }
}

bool Resumer::is_due() const {
  const double since_s = monitor_.elapsed_s() - saved_at_s_;
  return ranks_.is_root() && since_s > 20 * saving_s_ &&
         (monitor_.has_just_validated() || since_s > 60);
}

void Resumer::save() {
  if (path_.empty()) return;
  const Timed timed(Activity::io);
  const double start_s = monitor_.elapsed_s();
  ranks_.on_root([&] {
    io::TrainingState state{{}, monitor_.history(), {}};
    for (const DeviceArray<float>* array : arrays_) state.arrays.push_back(array->to_host());
    if (monitor_.best_step() > 0) state.best_model = bytes_of(monitor_.files().checkpoint());
    io::write_training_state(path_, state);
  });
  saved_at_s_ = monitor_.elapsed_s();
  saving_s_ = saved_at_s_ - start_s;
}

}  // namespace echofield::workflows
