#pragma once

#include <string>
#include <string_view>

#include "io/text/units.hpp"

namespace echofield::io {

/// What a reader takes a column for.
struct Column {
  std::string name{};  ///< empty if it is of no interest
  Quantity quantity = Quantity::none;
  bool second_choice = false;  ///< it gives way to another column that stands for the same
};

/// Gets a heading in lower case, without its unit, spaces, underscores or brackets.
using ColumnOf = Column (*)(const std::string& stem);

struct Heading {
  Column column{};
  const Unit* unit = nullptr;  ///< if it states one
  bool strange_unit = false;   ///< it has one that the column cannot be in, as "yaw (gon)" does
};

/// Reads "x", "X (mm)", "x_mm", "x/mm", "x in mm", "Position X [mm]" and the like.
Heading read_heading(std::string_view cell, ColumnOf column_of);

/// In lower case, without spaces, underscores, brackets, slashes or dashes.
std::string plain_heading(std::string_view cell);

}  // namespace echofield::io
