#include "io/training/training_log.hpp"

#include <fmt/format.h>

#include <cmath>

namespace echofield::io {
namespace {

constexpr const char* kLogHeader = "step,seconds,loss,validation_loss\n";

}  // namespace

Replaces earlier_training_log() { return Replaces::starting_with(kLogHeader, "a training's log"); }

void write_training_log(const std::filesystem::path& path, std::span<const TrainingRow> rows) {
  std::string text = kLogHeader;
  for (const TrainingRow& row : rows) {
    text += fmt::format(
        "{},{:.2f},{:.6g},{}\n", row.step, row.seconds, row.loss,
        std::isnan(row.validation_loss) ? "" : fmt::format("{:.6g}", row.validation_loss));
  }
  write_whole(path, text, earlier_training_log());
}

}  // namespace echofield::io
