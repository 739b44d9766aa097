#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace echofield::io {

/// All that an unfinished training needs to go on. Only the program that wrote it reads it.
struct TrainingState {
  std::vector<std::vector<float>> arrays;  ///< the weights, and the optimiser's
  std::vector<double> history;             ///< the monitor's
  std::vector<char> best_model;            ///< the checkpoint's bytes; empty if there is none yet
};

void write_training_state(const std::filesystem::path& path, const TrainingState& state);

/// Throws InputError if it is damaged, or comes from another version, solver or kind of device.
TrainingState read_training_state(const std::filesystem::path& path);

/// Whether it would not throw for any of these reasons.
bool is_own_training_state(const std::filesystem::path& path);

}  // namespace echofield::io
