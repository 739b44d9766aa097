#include "io/pictures/axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace echofield::io {
namespace {

constexpr double kTick = 2.5;
constexpr double kRule = 0.5;
constexpr double kNumberSize = 7;

/// Ticks along a box's upright edge, pointing to `side`, which is -1 or 1.
void draw_upright(Page& page, Box box, Interval values, double side, double gap,
                  const std::string& label) {
  const double edge = side < 0 ? box.left : box.right();
  const TextStyle style{.size = kNumberSize, .anchor = side < 0 ? 1.0 : 0.0};
  double widest = 0;
  for (const Tick& tick : ticks(values, box.height / gap)) {
    const double y = box.bottom() - values.share(tick.value) * box.height;
    page.line({edge, y}, {edge + side * kTick, y}, kRule);
    if (label.empty()) continue;
    page.text({edge + side * (kTick + 2), y}, tick.label, style);
    widest = std::max(widest, page.text_width(tick.label, style));
  }
  page.text({edge + side * (widest + kTick + 10), box.centre().y}, label, {.upwards = true});
}

}  // namespace

std::vector<Tick> ticks(Interval interval, double most_gaps) {
  const double least_step = interval.length() / std::max(most_gaps, 2.0);
  const double power = std::pow(10, std::floor(std::log10(least_step)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1}) {
    if (factor * power >= least_step) step = factor * power;
  }
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9)));
  std::vector<Tick> found;
  for (auto i = std::llround(std::ceil(interval.low / step - 1e-9));
       static_cast<double>(i) <= interval.high / step + 1e-9; ++i) {
    const double value = static_cast<double>(i) * step;
    found.push_back({value, fmt::format("{}{:.{}f}", i < 0 ? "−" : "", std::abs(value), decimals)});
  }
  return found;
}

void Axes::draw(Page& page, const std::string& x_label, const std::string& y_label) const {
  // The same on both axes, so that a plan's are numbered alike, unless numbers are long.
  const double gap = std::max(22.0, 9 * std::log10(std::max({1.0, -x.low, x.high})) + 8);
  page.frame(box, kRule);
  for (const Tick& tick : ticks(x, box.width / (x.length() < 2 ? 1.5 * gap : gap))) {
    const double at_x = at(tick.value, y.low).x;
    page.line({at_x, box.bottom()}, {at_x, box.bottom() + kTick}, kRule);
    if (!x_label.empty()) page.text({at_x, box.bottom() + 8}, tick.label, {.size = kNumberSize});
  }
  page.text({box.centre().x, box.bottom() + 19}, x_label);
  draw_upright(page, box, y, -1, gap, y_label);
}

void draw_colour_bar(Page& page, Box box, Interval values, const std::string& label) {
  constexpr int kShades = 128;
  const double height = box.height / kShades;
  for (int shade = 0; shade < kShades; ++shade) {
    page.fill({box.left, box.bottom() - (shade + 1) * height, box.width, height},
              scale_colour((shade + 0.5) / kShades));
  }
  page.frame(box, kRule);
  draw_upright(page, box, values, 1, std::clamp(box.height / 7, 10.0, 20.0), label);
}

}  // namespace echofield::io
