#pragma once

#include <string_view>

namespace echofield::io {

/// What a number stands for. It is kept in metres, in degrees, or as a share of 1. A transmission
/// is a share that may also be given as a loss in decibels.
enum class Quantity { none, length, angle, share, transmission, frequency };

struct Unit {
  std::string_view symbol;
  Quantity quantity;
  double per_own;  ///< how many make one metre, one degree or the whole

  bool measures(Quantity other) const {
    return quantity == other || (quantity == Quantity::share && other == Quantity::transmission);
  }
  /// In metres, in degrees or as a share.
  double convert(double number) const;
};

/// By its symbol or its English name, in lower case; null if there is none.
const Unit* find_unit(std::string_view word);

/// For a message: "m, cm, mm, in or ft".
std::string_view unit_choices(Quantity quantity);

}  // namespace echofield::io
