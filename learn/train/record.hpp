#pragma once

#include <string>

#include "learn/train/seen_rooms.hpp"

namespace echofield::learn {

/// What a model of any kind says of how it was made.
struct TrainingRecord {
  std::string options{};  ///< as TOML, with the datasets' fingerprints
  /// The sim::kSolverVersion that traced its datasets; of several, the oldest.
  int data_solver_version = 0;
  /// That of the program that trained it, which rendered and analysed responses and traced
  /// sketches.
  int solver_version = 0;
  SeenRooms rooms{};
};

}  // namespace echofield::learn
