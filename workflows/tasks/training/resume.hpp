#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/core/device.hpp"
#include "workflows/tasks/training/monitor.hpp"

namespace echofield::workflows {

/// Whether this program could go on with any training of the model that was left unfinished.
bool has_state_to_resume(const std::filesystem::path& model);

/// Keeps a training's state in a file beside its model, whose name follows from `identity`: all
/// that decides the result. So another training of the same model neither takes it up nor destroys
/// it. Every rank makes the same calls.
class Resumer {
 public:
  Resumer(const std::string& identity, Monitor& monitor, const Ranks& ranks);

  /// Takes the arrays that change from step to step, and if there is a state puts it into them and
  /// into the monitor.
  void attach(std::vector<DeviceArray<float>*> arrays);
  /// Rank 0 decides: after a validation or a minute, but so seldom that it costs a twentieth.
  bool is_due() const;
  void save();
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;  ///< empty if the model is not written either
  Monitor& monitor_;
  const Ranks& ranks_;
  std::vector<DeviceArray<float>*> arrays_;
  double saved_at_s_ = 0, saving_s_ = 0;
};

}  // namespace echofield::workflows
