#include "io/table/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text/text.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

constexpr int kMaxLinesAboveHeader = 1000;

std::string plain_heading(std::string_view cell) {
  std::string heading = lower_case(cell);
  std::erase_if(heading, [](char c) {
    return std::string_view(" \t\n_()[]#\xC2\xA0").find(c) != std::string_view::npos;
  });
  return heading;
}

/// True of an empty row, and of a row that only repeats our own units.
bool says_nothing(const std::vector<std::string>& cells) {
  return std::ranges::all_of(cells, [](const std::string& cell) {
    const std::string word = plain_heading(cell);
    return word.empty() || word == "-" || word == "m" || word == "hz";
  });
}

/// As 1,234 might.
bool may_mark_thousands(std::string_view digits, std::size_t mark) {
  const std::size_t first = digits.find_first_not_of("+-");
  return mark > first && mark - first <= 3 && digits[first] != '0' && digits.size() == mark + 4;
}

}  // namespace

bool is_angle_heading(std::string_view heading, std::string_view name) {
  if (!heading.starts_with(name)) return false;
  const std::string_view unit = heading.substr(name.size());
  return unit.empty() || unit == "deg" || unit == "/deg" || unit == "degrees" || unit == "°";
}

Table::Table(const std::filesystem::path& path, const Columns& columns)
    : name_(path.string()), text_(read_text(path, kMaxTableBytes)) {
  find_header(columns);
}

bool Table::split_record(bool may_span_lines) {
  line_ = next_line_;
  cells_.assign(1, {});
  bool quoted = false;
  bool begun = false;
  for (; offset_ < text_.size(); ++offset_) {
    const char c = text_[offset_];
    if (c == '\n') {
      ++next_line_;
      if (!quoted || !may_span_lines) break;
    }
    if (quoted && c == '"' && text_[offset_ + 1] == '"') {
      cells_.back() += text_[++offset_];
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
  ++offset_;
  for (std::string& cell : cells_) cell = std::string(trim(cell));
  return !quoted;
}

void Table::find_header(const Columns& columns) {
  std::string fault =
      fmt::format("{}:1: found no header; it should read {}", name_, columns.example);
  std::size_t fewest_missing = columns.required.size();
  while (offset_ < text_.size() && next_line_ <= kMaxLinesAboveHeader) {
    const std::size_t start = offset_;
    const std::size_t line = next_line_;
    for (const char separator : {',', ';', '\t'}) {
      offset_ = start;
      next_line_ = line;
      separator_ = separator;
      split_record(false);
      columns_.clear();
      std::string doubled;
      for (std::size_t i = 0; i < cells_.size(); ++i) {
        const std::string name = columns.name_of(plain_heading(cells_[i]));
        if (!name.empty() && !columns_.emplace(name, i).second) doubled = name;
      }
      std::vector<std::string> missing = columns.required;
      std::erase_if(missing, [&](const std::string& name) { return columns_.contains(name); });
      if (missing.empty()) {
        if (!doubled.empty()) fail(fmt::format("two columns stand for {}", quote(doubled)));
        width_ = cells_.size();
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

bool Table::next() {
  while (offset_ < text_.size()) {
    if (!split_record(true)) fail("a quotation mark is never closed (is the file cut off?)");
    if (says_nothing(cells_)) continue;
    const auto filled = [](const std::string& cell) { return !cell.empty(); };
    if (cells_.front().starts_with('#') && cells_.size() < width_) continue;
    if (cells_.size() > width_ && std::any_of(cells_.begin() + width_, cells_.end(), filled)) {
      fail(fmt::format("the row has {} cells and the header {}{}", cells_.size(), width_,
                       separator_ == ',' ? " (decimal commas need semicolons between cells)" : ""));
    }
    return true;
  }
  return false;
}

std::string_view Table::text(const std::string& column) const {
  const auto found = columns_.find(column);
  if (found == columns_.end() || found->second >= cells_.size()) return {};
  return cells_[found->second];
}

double Table::number(const std::string& column, std::string_view what, std::string_view unit) {
  const std::string_view cell = text(column);
  if (cell.empty()) {
    fail(fmt::format("{} is missing{}", what,
                     cells_.size() < width_ ? ": the row ends early (is the file cut off?)" : ""));
  }
  std::string digits(cell.ends_with(unit) ? trim(cell.substr(0, cell.size() - unit.size())) : cell);
  constexpr std::string_view kMinusSign = "\u2212";
  if (digits.starts_with(kMinusSign)) digits.replace(0, kMinusSign.size(), "-");
  std::string with_point = digits;
  std::ranges::replace(with_point, ',', '.');
  const auto value = parse_number(with_point);
  if (!value) fail(fmt::format("{} is {}, which is not a number", what, quote(cell)));
  check_decimal_mark(digits, what);
  return *value;
}

void Table::check_decimal_mark(const std::string& digits, std::string_view what) {
  const std::size_t at = digits.find_first_of(".,");
  if (at == std::string::npos) return;
  const char mark = digits[at];
  (mark == '.' ? seen_decimal_point_ : seen_decimal_comma_) = true;
  if (may_mark_thousands(digits, at) && !doubts_.contains(mark)) {
    doubts_[mark] = fmt::format(
        "{}: {} is {}, where \"{}\" may mark decimals or thousands; use decimal points throughout",
        place(), what, quote(digits), mark);
  }
  if (seen_decimal_point_ && seen_decimal_comma_ && !doubts_.empty()) {
    throw InputError(doubts_.begin()->second);
  }
}

std::string Table::place() const { return fmt::format("{}:{}", name_, line_); }

void Table::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place(), cause));
}

}  // namespace echofield::io
