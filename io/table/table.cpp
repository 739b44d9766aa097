#include "io/table/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text/faults.hpp"
#include "io/text/text.hpp"
#include "io/text/words.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

constexpr int kMaxLinesAboveHeader = 1000;
constexpr const char* kUnitColumn = "unit";

bool is_filled(const std::string& cell) { return !cell.empty(); }

/// As 1,234 might.
bool may_mark_thousands(std::string_view digits, std::size_t mark) {
  const std::size_t first = digits.find_first_not_of("+-");
  return mark > first && mark - first <= 3 && digits[first] != '0' && digits.size() == mark + 4;
}

}  // namespace

std::optional<Measure> read_measure(std::string_view cell) {
  if (const auto plain = parse_number(cell)) return Measure{*plain, std::string(cell), {}};
  constexpr std::string_view kMinusSign = "\u2212";
  std::string digits(cell);
  if (digits.starts_with(kMinusSign)) digits.replace(0, kMinusSign.size(), "-");
  const std::size_t end = digits.find_last_of("0123456789.") + 1;
  std::string unit = lower_case(trim(std::string_view(digits).substr(end)));
  digits.resize(end);
  std::string with_point = digits;
  std::ranges::replace(with_point, ',', '.');
  const auto number = parse_number(with_point);
  if (!number) return std::nullopt;
  return Measure{*number, std::move(digits), std::move(unit)};
}

Table::Table(const std::filesystem::path& path, const Columns& columns)
    : name_(path.string()), text_(read_text(path, kMaxTableBytes)), required_(columns.required) {
  find_header(columns);
  for (const auto& entry : places_) fields_[entry.second].read = true;
  refuse_strange_units();
  refuse_rows_above_header();
  adopt(
      kUnitColumn,
      [](const std::string& heading) { return heading == "unit" || heading == "units"; },
      [](const std::string& cell) { return find_unit(plain_heading(cell)) != nullptr; });
  any_unit_ = has(kUnitColumn) || std::ranges::any_of(fields_, [](const Field& field) {
                return field.unit != nullptr;
              });
}

bool Table::split_record(bool may_span_lines) {
  auto& [offset, line, next_line] = cursor_;
  line = next_line;
  cells_.assign(1, {});
  bool quoted = false;
  bool begun = false;
  for (; offset < text_.size(); ++offset) {
    const char c = text_[offset];
    if (c == '\n') {
      ++next_line;
      if (!quoted || !may_span_lines) break;
    }
    if (quoted && c == '"' && text_[offset + 1] == '"') {
      cells_.back() += text_[++offset];
    } else if (c == '"' && (quoted || !begun)) {
      quoted = !quoted;
      begun = true;
    } else if (c == separator_ && !quoted) {
      if (cells_.size() == kMaxTableColumns) {
        fail(fmt::format("the row has more than {} cells, the limit", kMaxTableColumns));
      }
      cells_.emplace_back();
      begun = false;
    } else {
      cells_.back() += c;
      begun = begun || c != ' ';
    }
  }
  ++offset;
  for (std::string& cell : cells_) cell = std::string(trim(cell));
  return !quoted;
}

std::string Table::read_header(const Columns& columns) {
  std::string doubled;
  fields_.clear();
  places_.clear();
  for (const std::string& cell : cells_) {
    Field& field = fields_.emplace_back(Field{read_heading(cell, columns.column_of), cell});
    if (cell.empty() && fields_.size() == 1)
      field.column = {columns.unnamed_first, Quantity::none, true};
    if (field.column.name.empty()) continue;
    const auto [found, added] = places_.emplace(field.column.name, fields_.size() - 1);
    if (added) continue;
    const auto rank = [](const Field& one) { return one.column.second_choice + one.strange_unit; };
    if (rank(field) < rank(fields_[found->second])) {
      found->second = fields_.size() - 1;
    } else if (rank(field) == 0) {
      doubled = field.column.name;
    }
  }
  return doubled;
}

void Table::find_header(const Columns& columns) {
  std::string fault =
      fmt::format("{}:1: found no header; it should read {}", name_, columns.example);
  std::size_t fewest_missing = required_.size();
  while (cursor_.offset < text_.size() && cursor_.next_line <= kMaxLinesAboveHeader) {
    const Cursor start = cursor_;
    for (const char separator : {',', ';', '\t'}) {
      cursor_ = start;
      separator_ = separator;
      split_record(false);
      const std::string doubled = read_header(columns);
      std::vector<std::string> missing = required_;
      std::erase_if(missing, [&](const std::string& name) { return has(name); });
      if (missing.empty()) {
        if (!doubled.empty()) fail(fmt::format("two columns stand for {}", quote(doubled)));
        header_line_ = cursor_.line;
        return;
      }
      if (missing.size() < fewest_missing) {
        fewest_missing = missing.size();
        fault = fmt::format("{}: the header has no column {}; it should read {}", place(),
                            quote(missing.front()), columns.example);
      }
    }
  }
  throw InputError(fault);
}

void Table::refuse_strange_units() {
  for (const std::string& name : columns()) {
    Field& field = fields_[places_.at(name)];
    if (!field.strange_unit) continue;
    // Without numbers it is a note, as "scattering source" would be.
    places_.erase(name);
    field.read = false;
    const std::string own = plain_heading(field.typed);
    const auto is_own = [&](const std::string& heading) { return heading == own; };
    if (!adopt(name, is_own, holds_number) && std::ranges::count(required_, name) == 0) continue;
    fail(fmt::format(
        "the unit of the column {} is not known; it may be {} (rename the column if it is not {})",
        quote(field.typed), unit_choices(field.column.quantity), quote(name)));
  }
}

void Table::refuse_rows_above_header() {
  const Cursor header = std::exchange(cursor_, {});
  while (cursor_.next_line < header_line_) {
    split_record(false);
    for (const std::string& cell : cells_) {
      std::ranges::move(words_of(cell), std::back_inserter(title_words_));
      if (cell.find('%') != cell.npos) title_words_.emplace_back("%");
    }
    if (cells_.size() == fields_.size() && is_data() && !cells_.front().starts_with('#')) {
      fail(fmt::format("a row of data stands above the header, which is line {} (was it sorted?)",
                       header_line_));
    }
  }
  cursor_ = header;
}

bool Table::is_data() const {
  return std::ranges::all_of(required_, [&](const std::string& column) {
    return fields_[places_.at(column)].column.quantity == Quantity::none
               ? !text(column).empty()
               : read_measure(text(column)).has_value();
  });
}

bool Table::is_comment() const {
  // A name may start with the sign too, as in "#2 pine".
  const std::string& first = cells_.front();
  const std::string label = lower_case(first.substr(0, first.find(':')));
  if (label.size() < first.size() && is_among(label, "source note reference") && !is_data())
    return true;
  return first.starts_with('#') && (first.starts_with("# ") || !is_data());
}

bool Table::read_units_row() {
  const bool only_units = std::ranges::all_of(cells_, [](const std::string& cell) {
    const std::string word = plain_heading(cell);
    return word.empty() || find_unit(word) != nullptr;
  });
  for (std::size_t i = 0; only_units && i < std::min(cells_.size(), fields_.size()); ++i) {
    Field& field = fields_[i];
    const Unit* unit = find_unit(plain_heading(cells_[i]));
    if (unit == nullptr || unit->quantity == Quantity::frequency || !field.read ||
        field.column.quantity == Quantity::none)
      continue;
    if (!unit->measures(field.column.quantity) || (field.unit != nullptr && field.unit != unit))
      fail(fmt::format("the column {} cannot be in {}", quote(field.typed), quote(cells_[i])));
    field.unit = unit;
    any_unit_ = true;
  }
  return only_units;
}

bool Table::next() {
  while (cursor_.offset < text_.size()) {
    if (!split_record(true)) fail("a quotation mark is never closed (is the file cut off?)");
    if (is_comment() || read_units_row()) continue;
    const std::size_t width = fields_.size();
    if (cells_.size() > width && std::any_of(cells_.begin() + width, cells_.end(), is_filled)) {
      fail(fmt::format("the row has {} cells and the header {}{}", cells_.size(), width,
                       separator_ == ',' ? " (decimal commas need semicolons between cells)" : ""));
    }
    for (std::size_t i = 0; i < std::min(width, cells_.size()); ++i)
      fields_[i].filled = fields_[i].filled || is_filled(cells_[i]);
    return true;
  }
  return false;
}

std::vector<std::string> Table::columns() const {
  std::vector<std::string> names;
  names.reserve(places_.size());
  for (const auto& entry : places_) names.push_back(entry.first);
  return names;
}

const std::string& Table::heading(const std::string& column) const {
  return fields_[places_.at(column)].typed;
}

bool Table::adopt(const std::string& column, const Test& heading_test, const Test& cell_test) {
  std::vector<std::size_t> unread;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (!fields_[i].read && heading_test(plain_heading(fields_[i].typed))) unread.push_back(i);
  }
  const Cursor header = cursor_;
  while (!unread.empty() && !has(column) && cursor_.offset < text_.size()) {
    split_record(true);
    for (const std::size_t index : unread) {
      if (index >= cells_.size()) break;
      if (!cell_test(cells_[index])) continue;
      places_[column] = index;
      fields_[index].read = true;
      break;
    }
  }
  cursor_ = header;
  return has(column);
}

std::string_view Table::text(const std::string& column) const {
  const auto found = places_.find(column);
  if (found == places_.end() || found->second >= cells_.size()) return {};
  return cells_[found->second];
}

bool Table::ends_before(const std::string& column) const {
  return has(column) && places_.at(column) >= cells_.size();
}

const Unit* Table::column_unit(const Field& field, std::string_view what) const {
  if (field.unit != nullptr) return field.unit;
  if (const std::string word = plain_heading(text(kUnitColumn)); !word.empty()) {
    const Unit* unit = find_unit(word);
    if (unit == nullptr)
      fail(fmt::format("the unit {} of {} is not known", quote(text(kUnitColumn)), what));
    const bool is_loss =
        unit->quantity == Quantity::transmission && field.column.quantity == Quantity::share;
    if (is_loss || unit->measures(field.column.quantity)) return unit;
  }
  for (const auto& entry : places_) {
    const Field& other = fields_[entry.second];
    if (other.unit != nullptr && other.unit->per_own != 1 &&
        other.unit->quantity == field.column.quantity && other.unit->quantity != Quantity::share) {
      fail(fmt::format("the column {} is in {}, and {} has no unit; give it one",
                       quote(other.typed), other.unit->symbol, quote(field.typed)));
    }
  }
  return nullptr;
}

double Table::number(const std::string& column, std::string_view what, Quantity quantity) {
  const std::string_view cell = text(column);
  if (cell.empty()) {
    fail(fmt::format("{} is missing{}", what,
                     ends_before(column) ? ": the row ends early (is the file cut off?)" : ""));
  }
  const auto measure = read_measure(cell);
  if (!measure) fail(fmt::format("{} is {}, which is not a number", what, quote(cell)));
  const Unit* unit = !measure->unit.empty() ? find_unit(measure->unit)
                     : any_unit_            ? column_unit(fields_[places_.at(column)], what)
                                            : nullptr;
  if (unit != nullptr ? !unit->measures(quantity) : !measure->unit.empty()) {
    fail(fmt::format("{} is {}, which is not a number in a unit that it can have: {}", what,
                     quote(cell), unit_choices(quantity)));
  }
  check_decimal_mark(measure->digits, unit, what);
  return unit != nullptr ? unit->convert(measure->number) : measure->number;
}

void Table::check_decimal_mark(const std::string& digits, const Unit* unit, std::string_view what) {
  const std::size_t at = digits.find_first_of(".,");
  if (at == std::string::npos) return;
  const char mark = digits[at];
  (mark == '.' ? seen_decimal_point_ : seen_decimal_comma_) = true;
  if (may_mark_thousands(digits, at) && !doubts_.contains(mark)) {
    doubts_[mark] = fmt::format(
        "{}: {} is {}, where \"{}\" may mark decimals or thousands; use decimal points throughout, "
        "and no mark between thousands",
        place(), what, quote(digits), mark);
    // Lengths in these units do run into thousands, and semicolons go with decimal commas.
    const bool small_unit =
        unit != nullptr && unit->quantity == Quantity::length && unit->per_own >= 100;
    if (small_unit && (mark == ',') != (separator_ == ';')) throw InputError(doubts_[mark]);
  }
  if (seen_decimal_point_ && seen_decimal_comma_ && !doubts_.empty()) {
    throw InputError(doubts_.begin()->second);
  }
}

bool Table::title_mentions(std::string_view words) const {
  return std::ranges::any_of(title_words_,
                             [&](const std::string& word) { return is_among(word, words); });
}

void Table::warn_of_unread(Warnings& warnings, std::string_view hint,
                           bool (*expected)(const std::string& heading)) const {
  for (const std::string& word : title_words_) {
    const Unit* unit = any_unit_ || word == "in" ? nullptr : find_unit(word);
    if (unit == nullptr || unit->per_own == 1 || unit->quantity == Quantity::frequency ||
        std::ranges::none_of(fields_, [&](const Field& field) {
          return field.read && field.column.quantity == unit->quantity;
        }))
      continue;
    warnings.push_back(
        fmt::format("{}: its title has the unit {}, which is not applied; if the numbers are in "
                    "it, put it in their headings",
                    name_, quote(word)));
    break;
  }
  std::vector<std::string> unread;
  for (const Field& field : fields_) {
    if (field.read || !field.filled || (expected != nullptr && expected(field.typed))) continue;
    unread.push_back(field.typed.empty() ? fmt::format("number {}", &field - fields_.data() + 1)
                                         : field.typed);
  }
  if (unread.empty()) return;
  warnings.push_back(fmt::format("{}:{}: the column{} {} {} not used; {}", name_, header_line_,
                                 unread.size() > 1 ? "s" : "", quote_some(unread, 20),
                                 unread.size() > 1 ? "are" : "is", hint));
}

std::string Table::place() const { return fmt::format("{}:{}", name_, cursor_.line); }

void Table::fail(std::string_view cause) const { io::fail(place(), cause); }

}  // namespace echofield::io
