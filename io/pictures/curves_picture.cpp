#include "io/pictures/curves_picture.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/pictures/axes.hpp"

namespace echofield::io {

void draw_curves(const std::filesystem::path& path, std::span<const TrainingRow> rows,
                 std::int64_t kept_step) {
  double highest = 1e-9;
  for (const TrainingRow& row : rows)
    highest = std::fmax(highest, std::fmax(row.loss, row.validation_loss));
  const Axes axes{
      {48, 28, 330, 180}, {0, 1.02 * static_cast<double>(rows.back().step)}, {0, 1.05 * highest}};
  const Colour training_colour = scale_colour(0.25), validation_colour = scale_colour(0.7);
  Page page(path, 392, 242);

  std::vector<Spot> training, validation;
  for (const TrainingRow& row : rows) {
    const auto step = static_cast<double>(row.step);
    training.push_back(axes.at(step, row.loss));
    if (!std::isnan(row.validation_loss)) validation.push_back(axes.at(step, row.validation_loss));
  }
  page.line(training, 1, training_colour);
  page.line({48, 14}, {62, 14}, 1.5, training_colour);
  page.text({66, 14}, "training", {.anchor = 0});
  if (!validation.empty()) {
    page.line(validation, 1.5, validation_colour);
    page.line({112, 14}, {126, 14}, 1.5, validation_colour);
    page.text({130, 14}, "validation", {.anchor = 0});
    const auto kept = std::ranges::find(rows, kept_step, &TrainingRow::step);
    page.disc(axes.at(static_cast<double>(kept_step), kept->validation_loss), 2.5,
              validation_colour);
    page.disc({190, 14}, 2.5, validation_colour);
    page.text({197, 14}, "the weights kept", {.anchor = 0});
  }
  axes.draw(page, "step", "loss");
  page.save();
}

}  // namespace echofield::io
