#include "io/table/heading.hpp"

#include <algorithm>

#include "io/text/text.hpp"

namespace echofield::io {
namespace {

constexpr std::size_t kLongestHeading = 100;

/// The same with or without a word that adds nothing, as in "yaw angle" and "pos x".
Column find_column(const std::string& stem, ColumnOf column_of) {
  if (Column column = column_of(stem); !column.name.empty()) return column;
  for (const std::string_view filler : {"angle", "position", "pos", "coordinate", "coord", "in"}) {
    Column column;
    if (stem.ends_with(filler)) {
      column = find_column(stem.substr(0, stem.size() - filler.size()), column_of);
    } else if (stem.starts_with(filler) && filler != "in") {
      column = find_column(stem.substr(filler.size()), column_of);
    }
    if (column.quantity != Quantity::none) return {column.name, column.quantity, true};
  }
  return {};
}

}  // namespace

std::string plain_heading(std::string_view cell) {
  std::string plain;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    const std::string_view rest = cell.substr(i);
    if (rest.starts_with("\u00a0") || rest.starts_with("\u202f")) {
      i += rest.starts_with("\u00a0") ? 1 : 2;
    } else if ((cell[i] >= 'a' && cell[i] <= 'z') ||
               std::string_view(" \t\n_()[]{}#/-:*").find(cell[i]) == cell.npos) {
      plain += cell[i];
    }
  }
  return lower_case(plain);
}

Heading read_heading(std::string_view cell, ColumnOf column_of) {
  if (cell.size() > kLongestHeading) return {};
  const std::string plain = plain_heading(cell);
  for (std::size_t split = plain.size(); split > 0; --split) {
    const Unit* unit = find_unit(std::string_view(plain).substr(split));
    if (unit == nullptr && split < plain.size()) continue;
    const Column column = find_column(plain.substr(0, split), column_of);
    // "in" is the inch where no unit follows it.
    if (unit == nullptr && column.quantity == Quantity::length && plain.ends_with("in")) continue;
    if (!column.name.empty() && (unit == nullptr || unit->measures(column.quantity)))
      return {column, unit};
  }
  // What stands in brackets, or as a second word, is taken for a unit.
  std::size_t end = cell.find_first_of("([/");
  if (end == cell.npos && cell.find_first_of(" _") == cell.find_last_of(" _"))
    end = cell.find_first_of(" _");
  if (end == cell.npos) return {};
  const Column column = find_column(plain_heading(cell.substr(0, end)), column_of);
  if (column.quantity == Quantity::none) return {};
  return {{column.name, column.quantity, true}, nullptr, true};
}

}  // namespace echofield::io
