#pragma once

#include <string>
#include <vector>

#include "io/pictures/page.hpp"

namespace echofield::io {

struct Interval {
  double low = 0;
  double high = 1;

  double length() const { return high - low; }
  double share(double value) const { return (value - low) / length(); }
};

struct Tick {
  double value;
  std::string label;
};

/// Multiples of 1, 2 or 5 times a power of ten, with at most `most_gaps` steps over the interval.
std::vector<Tick> ticks(Interval interval, double most_gaps);

/// A box on the page that shows a range of x, and of y upwards.
struct Axes {
  Box box;
  Interval x, y;

  Spot at(double x_value, double y_value) const {
    return {box.left + x.share(x_value) * box.width, box.bottom() - y.share(y_value) * box.height};
  }
  /// The frame and ticks. An axis without a label gets no numbers either.
  void draw(Page& page, const std::string& x_label, const std::string& y_label) const;
};

/// An upright bar of `scale_colour`, with numbers and label on its right.
void draw_colour_bar(Page& page, Box box, Interval values, const std::string& label);

}  // namespace echofield::io
