#pragma once

#include "io/training/training_log.hpp"

namespace echofield::io {

/// Training and validation loss against the step, with a mark on the checkpoint that was kept.
void draw_curves(const std::filesystem::path& path, std::span<const TrainingRow> rows,
                 std::int64_t kept_step);

}  // namespace echofield::io
