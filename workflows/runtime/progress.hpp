#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>

namespace echofield::workflows {

/// Shows how far long work has come, its rate and the time left. A terminal gets one line, redrawn;
/// a log file gets whole lines, ever more rarely, down to one a minute. Short work shows nothing.
class Progress {
 public:
  /// `things` is a plural, such as "responses". `done` of them were there before, and count for
  /// nothing in the rate. Ranks other than the root pass a null `stream`.
  Progress(std::string things, std::int64_t total, std::FILE* stream = stderr,
           std::int64_t done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// Cheap enough to call at every step. `note` ends the line: "loss 0.31". `most_left_s` is for
  /// work that also ends by the clock.
  void update(std::int64_t done, const std::string& note = "", double most_left_s = HUGE_VAL);
  /// Takes the line off the terminal, so that something else can be printed.
  void clear();

  double elapsed_s() const;
  /// "1,200 of 4,800 responses (25%), 600 a second, 6.0 s left"
  std::string line(std::int64_t done, double elapsed_s, double most_left_s = HUGE_VAL) const;

 private:
  std::string things_;
  std::int64_t total_;
  std::int64_t done_before_;
  std::FILE* stream_;
  int columns_ = 0;  ///< of the terminal; 0 for a file
  bool drawn_ = false;
  double next_s_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace echofield::workflows
