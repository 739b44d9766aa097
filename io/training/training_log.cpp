#include "io/training/training_log.hpp"

#include <fmt/os.h>

#include <cmath>

#include "io/staging/staged_file.hpp"

namespace echofield::io {

void write_training_log(const std::filesystem::path& path, std::span<const TrainingRow> rows) {
  StagedFile staged(path);
  auto file = fmt::output_file(staged.path().string());
  file.print("step,seconds,loss,validation_loss\n");
  for (const TrainingRow& row : rows) {
    file.print("{},{:.2f},{:.6g},{}\n", row.step, row.seconds, row.loss,
               std::isnan(row.validation_loss) ? "" : fmt::format("{:.6g}", row.validation_loss));
  }
  file.close();
  staged.commit();
}

}  // namespace echofield::io
