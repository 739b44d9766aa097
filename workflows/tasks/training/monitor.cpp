#include "workflows/tasks/training/monitor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/pictures/curves_picture.hpp"
#include "io/text/numbers.hpp"

namespace echofield::workflows {

Monitor::Monitor(Options options, const Ranks& ranks, std::FILE* log, Validate validate, Keep keep)
    : options_(std::move(options)),
      ranks_(ranks),
      validate_(std::move(validate)),
      keep_(std::move(keep)),
      log_(log),
      progress_(std::in_place, "steps", options_.steps, log),
      best_loss_(NAN) {}

bool Monitor::after_step(std::int64_t step, double loss) {
  constexpr std::int64_t kRowsEachValidation = 20;
  done_ = step + 1;
  unlogged_sum_ += loss;
  recent_loss_ += (loss - recent_loss_) / std::min(static_cast<double>(done_), 100.0);
  const bool validates = done_ % options_.validate_every == 0;
  if (validates ||
      done_ % std::max<std::int64_t>(options_.validate_every / kRowsEachValidation, 1) == 0)
    add_row(validates);
  const std::string best =
      std::isnan(best_loss_) ? "" : fmt::format(", validation {:.3f}", best_loss_);
  progress_->update(done_, fmt::format("loss {:.3f}{}", recent_loss_, best), time_left_s());
  return options_.patience == 0 || misses_ < options_.patience;
}

void Monitor::finish() {
  if (validated_at_ != done_) add_row(true);
}

std::vector<double> Monitor::history() const {
  std::vector<double> numbers{elapsed_s(), unlogged_sum_, recent_loss_, best_loss_};
  for (const std::int64_t count : {done_, validated_at_, best_step_, std::int64_t{misses_}})
    numbers.push_back(static_cast<double>(count));
  for (const auto& [step, seconds, loss, validation_loss] : rows_) {
    numbers.insert(numbers.end(), {static_cast<double>(step), seconds, loss, validation_loss});
  }
  return numbers;
}

void Monitor::restore(std::span<const double> history) {
  std::size_t next = 0;
  for (double* number : {&earlier_s_, &unlogged_sum_, &recent_loss_, &best_loss_})
    *number = history[next++];
  for (std::int64_t* count : {&done_, &validated_at_, &best_step_})
    *count = static_cast<std::int64_t>(history[next++]);
  misses_ = static_cast<int>(history[next++]);
  for (; next < history.size(); next += 4) {
    rows_.push_back({static_cast<std::int64_t>(history[next]), history[next + 1], history[next + 2],
                     history[next + 3]});
  }
  if (log_ != nullptr) fmt::print(log_, "going on from step {}\n", io::with_commas(done_));
  progress_.emplace("steps", options_.steps, log_, done_);
}

void Monitor::add_row(bool validates) {
  if (const std::int64_t steps = done_ - (rows_.empty() ? 0 : rows_.back().step); steps > 0) {
    rows_.push_back({done_, elapsed_s(), unlogged_sum_ / static_cast<double>(steps), NAN});
    unlogged_sum_ = 0;
  }
  if (!validates) return;
  validated_at_ = done_;
  const learn::Moments part = ranks_.together(validate_);
  std::array total{part.sum, part.count};
  ranks_.allreduce(std::span<double>(total));
  const double loss = rows_.back().validation_loss = total[1] > 0 ? total[0] / total[1] : NAN;
  if (std::isnan(best_loss_) || loss < best_loss_) {
    best_loss_ = loss;
    best_step_ = done_;
    misses_ = 0;
    keep_(done_);
  } else {
    ++misses_;
  }
  if (options_.files.model.empty()) return;
  ranks_.on_root([&] {
    io::write_training_log(options_.files.log(), rows_);
    io::draw_curves(options_.files.curves(), rows_, best_step_);
  });
}

double Monitor::final_loss() const {
  double sum = 0;
  std::int64_t steps = 0;
  for (std::size_t i = rows_.size(); i-- > 0 && 10 * steps < done_;) {
    const std::int64_t count = rows_[i].step - (i == 0 ? 0 : rows_[i - 1].step);
    sum += rows_[i].loss * static_cast<double>(count);
    steps += count;
  }
  return sum / static_cast<double>(steps);
}

}  // namespace echofield::workflows
