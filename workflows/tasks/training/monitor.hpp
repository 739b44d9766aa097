#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "io/training/training_log.hpp"
#include "learn/train/moments.hpp"
#include "workflows/runtime/progress.hpp"
#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

/// The files that stand beside a model's while it is trained.
struct TrainingFiles {
  std::filesystem::path model;  ///< empty: nothing is written

  std::filesystem::path log() const { return model.string() + ".log.csv"; }
  std::filesystem::path curves() const { return model.string() + ".curves.png"; }
  /// The best model so far. The model's own file is not touched until training has ended well.
  std::filesystem::path checkpoint() const { return model.string() + ".checkpoint"; }
};

/// Follows a training: shows progress, validates, keeps the log and its picture, and says when to
/// stop. Every rank makes the same calls.
class Monitor {
 public:
  struct Options {
    std::int64_t steps = 0;
    std::int64_t validate_every = 0;  ///< steps; it also validates at the end
    int patience = 0;                 ///< validations without a new best before it stops; 0: never
    TrainingFiles files;
    double minutes = HUGE_VAL;  ///< after which it ends as if the steps had
  };
  /// Returns this rank's share of the validation losses. Their mean is taken over all ranks.
  using Validate = std::function<learn::Moments()>;
  /// Called on every rank, with the steps done, when the weights are the best so far; with nothing
  /// to validate on, the latest are.
  using Keep = std::function<void(std::int64_t steps)>;

  /// `log` may be null.
  Monitor(Options options, const Ranks& ranks, std::FILE* log, Validate validate, Keep keep);

  /// Takes a step's number, from 0, and its loss. Returns whether to go on.
  bool after_step(std::int64_t step, double loss);
  /// Validates the last weights, unless that is done.
  void finish();

  /// All that it has seen, as numbers that `restore` takes.
  std::vector<double> history() const;
  void restore(std::span<const double> history);

  const TrainingFiles& files() const { return options_.files; }
  /// Over this run and those that it goes on from.
  double elapsed_s() const { return earlier_s_ + progress_->elapsed_s(); }
  /// By this rank's clock.
  double time_left_s() const { return 60 * options_.minutes - elapsed_s(); }
  bool has_just_validated() const { return validated_at_ == done_; }
  std::int64_t steps_done() const { return done_; }
  std::int64_t best_step() const { return best_step_; }
  double best_validation_loss() const { return best_loss_; }  ///< NaN without validation
  /// Of the last tenth of the steps done.
  double final_loss() const;

 private:
  void add_row(bool validates);

  Options options_;
  const Ranks& ranks_;
  Validate validate_;
  Keep keep_;
  std::FILE* log_;
  std::optional<Progress> progress_;
  double earlier_s_ = 0;
  std::vector<io::TrainingRow> rows_;
  std::int64_t done_ = 0, validated_at_ = 0, best_step_ = 0;
  double unlogged_sum_ = 0, recent_loss_ = 0, best_loss_;
  int misses_ = 0;
};

}  // namespace echofield::workflows
