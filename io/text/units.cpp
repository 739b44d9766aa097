#include "io/text/units.hpp"

#include <cmath>
#include <map>
#include <numbers>

#include "io/text/text.hpp"

namespace echofield::io {
namespace {

struct SpeltUnit {
  Unit unit;
  std::string_view other_words;
};

// The ordinal sign º is often typed for °.
constexpr SpeltUnit kSpeltUnits[] = {
    {{"m", Quantity::length, 1}, "metre metres meter meters"},
    {{"cm", Quantity::length, 100}, "centimetre centimetres centimeter centimeters"},
    {{"mm", Quantity::length, 1000}, "millimetre millimetres millimeter millimeters"},
    {{"in", Quantity::length, 1 / 0.0254}, "inch inches"},
    {{"ft", Quantity::length, 1 / 0.3048}, "foot feet"},
    {{"deg", Quantity::angle, 1}, "° º ˚ degs degree degrees"},
    {{"rad", Quantity::angle, std::numbers::pi / 180}, "rads radian radians"},
    {{"%", Quantity::share, 100}, "percent"},
    {{"db", Quantity::transmission, 1}, ""},
    {{"hz", Quantity::frequency, 1}, ""},
};

}  // namespace

double Unit::convert(double number) const {
  // Division gives the same double as the length written in metres.
  return quantity == Quantity::transmission ? std::pow(10, -std::abs(number) / 10)
                                            : number / per_own;
}

const Unit* find_unit(std::string_view word) {
  static const auto by_word = [] {
    std::map<std::string_view, const Unit*> all;
    for (const SpeltUnit& spelt : kSpeltUnits) {
      all[spelt.unit.symbol] = &spelt.unit;
      for (std::string_view rest = spelt.other_words; !rest.empty();)
        all[take_word(rest)] = &spelt.unit;
    }
    return all;
  }();
  const auto found = by_word.find(word);
  return found == by_word.end() ? nullptr : found->second;
}

std::string_view unit_choices(Quantity quantity) {
  return quantity == Quantity::length  ? "m, cm, mm, in or ft"
         : quantity == Quantity::angle ? "deg or rad"
                                       : "% or none";
}

}  // namespace echofield::io
