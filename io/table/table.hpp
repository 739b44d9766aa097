#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/heading.hpp"
#include "sim/core/warnings.hpp"

namespace echofield::io {

inline constexpr std::size_t kMaxTableBytes = std::size_t{256} << 20;
inline constexpr std::size_t kMaxTableColumns = 16384;

/// The columns that a reader wants.
struct Columns {
  ColumnOf column_of = nullptr;
  std::vector<std::string> required;
  std::string example;  ///< of a header, for messages
  std::string
      unnamed_first{};  ///< what a first column without a heading stands for, as pandas writes it
};

/// A CSV file as spreadsheets save it, read row by row: with commas, semicolons or tabs, decimal
/// points or commas, quotes, titles above the header, and empty rows. A number's unit is that in
/// its cell, or else in its heading, in a row of units or in a column "unit". Everything throws
/// InputError.
class Table {
 public:
  Table(const std::filesystem::path& path, const Columns& columns);

  /// Moves to the next row of data; false at the end.
  bool next();

  bool has(const std::string& column) const { return places_.contains(column); }
  /// The names of the columns that are read.
  std::vector<std::string> columns() const;
  /// As the file has it.
  const std::string& heading(const std::string& column) const;
  /// Before the first row: finds a column that is not read, whose plain heading and one of whose
  /// cells pass the tests, and reads it under this name.
  using Test = std::function<bool(const std::string&)>;
  bool adopt(const std::string& column, const Test& heading_test, const Test& cell_test);

  /// A cell of this row; empty if the table has no such column.
  std::string_view text(const std::string& column) const;
  /// Whether this row stops before a column that the table has.
  bool ends_before(const std::string& column) const;
  /// The cell's number, in metres, in degrees or as a share. `what` names it in a message.
  double number(const std::string& column, std::string_view what, Quantity quantity);

  /// Whether a line above the header has one of these words, which spaces separate.
  bool title_mentions(std::string_view words) const;

  /// After the last row: tells of a unit that only the title gives, and names the columns that hold
  /// something and were not read, but for those whose headings are `expected`. `hint` ends the
  /// sentence.
  void warn_of_unread(Warnings& warnings, std::string_view hint,
                      bool (*expected)(const std::string& heading) = nullptr) const;

  /// The file and line of this row, or of the header before the first.
  std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  struct Cursor {
    std::size_t offset = 0;
    std::size_t line = 0;  ///< of the record that was split last
    std::size_t next_line = 1;
  };
  struct Field : Heading {
    std::string typed{};
    bool read = false;
    bool filled = false;  ///< in any row so far
  };

  /// Splits the record at the cursor into `cells_`; false if it ends inside quotation marks.
  bool split_record(bool may_span_lines);
  /// Takes `cells_` for the header; returns the name of a column that it has twice, if any.
  std::string read_header(const Columns& columns);
  void find_header(const Columns& columns);
  void refuse_strange_units();
  void refuse_rows_above_header();
  /// Whether this row has numbers in all the required columns of numbers.
  bool is_data() const;
  bool is_comment() const;
  /// Applies this row if it holds nothing but units, or nothing.
  bool read_units_row();
  const Unit* column_unit(const Field& field, std::string_view what) const;
  void check_decimal_mark(const std::string& digits, const Unit* unit, std::string_view what);

  std::string name_;
  std::string text_;
  std::vector<std::string> required_;
  std::vector<std::string> title_words_;
  Cursor cursor_;
  std::size_t header_line_ = 0;
  char separator_ = ',';
  std::vector<std::string> cells_;
  std::vector<Field> fields_;
  std::map<std::string, std::size_t> places_;  ///< of the columns that are read, in a row
  bool any_unit_ = false;  ///< in the header, a row of units or a column of them
  bool seen_decimal_point_ = false;
  bool seen_decimal_comma_ = false;
  /// For each mark, the message about the first number in which it may separate thousands.
  std::map<char, std::string> doubts_;
};

/// A cell's number, with a decimal point or comma, and the text after it.
struct Measure {
  double number;
  std::string digits;
  std::string unit;  ///< in lower case
};
std::optional<Measure> read_measure(std::string_view cell);
inline bool holds_number(const std::string& cell) { return read_measure(cell).has_value(); }

}  // namespace echofield::io
