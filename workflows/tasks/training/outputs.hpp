#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/staging/staged_file.hpp"
#include "learn/train/record.hpp"
#include "workflows/tasks/training/monitor.hpp"

namespace echofield::workflows {

/// Holds a training's files against other runs, from before its work until its model is in place.
/// Rank 0 has it.
class TrainingOutputs {
 public:
  /// Throws InputError if another run holds one of them, or if one would replace a file of another
  /// kind. `task` is as the model's file has it, and `record` says which training this is.
  TrainingOutputs(TrainingFiles files, const std::string& task,
                  const learn::TrainingRecord& record);

  /// Whether the model is there already, whole and made by this very training.
  bool is_finished() const { return is_finished_; }

  /// Makes the checkpoint the model. One that had its name gets another, which is returned.
  std::optional<std::filesystem::path> install_checkpoint() const;

 private:
  TrainingFiles files_;
  io::Replaces earlier_model_;
  std::vector<io::ReservedOutput> reserved_;
  bool is_finished_ = false;
};

std::vector<char> bytes_of(const std::filesystem::path& path);

}  // namespace echofield::workflows
