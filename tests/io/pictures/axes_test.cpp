#include "io/pictures/axes.hpp"

#include <cmath>

#include "tests/support/catch.hpp"

using namespace echofield::io;

namespace {

std::string labels(Interval interval, double most_gaps) {
  std::string text;
  for (const Tick& tick : ticks(interval, most_gaps)) text += tick.label + " ";
  return text;
}

/// CIE L*, from sRGB.
double lightness(Colour colour) {
  const auto linear = [](double v) {
    return v < 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
  };
  return 116 * std::cbrt(0.2126 * linear(colour.red) + 0.7152 * linear(colour.green) +
                         0.0722 * linear(colour.blue)) -
         16;
}

}  // namespace

TEST_CASE("ticks are round numbers with as many decimals as their step") {
  CHECK(labels({-0.4, 12.3}, 5) == "0 5 10 ");
  CHECK(labels({-7, 3}, 5) == "−6 −4 −2 0 2 ");
  CHECK(labels({0.3, 0.5}, 5) == "0.30 0.35 0.40 0.45 0.50 ");
  CHECK(labels({4499, 4503}, 2) == "4500 4502 ");
}

TEST_CASE("the colour scale's lightness rises evenly") {
  const double step = (lightness(scale_colour(1)) - lightness(scale_colour(0))) / 16;
  for (int i = 0; i < 16; ++i) {
    CHECK(lightness(scale_colour((i + 1) / 16.0)) - lightness(scale_colour(i / 16.0)) ==
          Approx(step).epsilon(0.25));
  }
}
