#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace echofield::io {

inline constexpr std::size_t kMaxTableBytes = std::size_t{256} << 20;
inline constexpr std::size_t kMaxTableColumns = 16384;

/// The columns that a reader wants.
struct Columns {
  /// The column that a heading stands for, or "" if it is of no interest. The heading comes in
  /// lower case, without spaces, underscores or brackets.
  std::string (*name_of)(const std::string& heading) = nullptr;
  std::vector<std::string> required;
  std::string example;  ///< of a header, for messages
};

/// Whether a heading, as Columns::name_of gets it, is this name with or without a unit of degrees.
bool is_angle_heading(std::string_view heading, std::string_view name);

/// A CSV file as spreadsheets save it, read row by row: with commas, semicolons or tabs, decimal
/// points or commas, quotes, titles above the header, a row of units below it, and empty rows.
/// Everything throws InputError.
class Table {
 public:
  Table(const std::filesystem::path& path, const Columns& columns);

  /// Moves to the next row of data; false at the end.
  bool next();

  /// The columns that the header has, each with its place in a row.
  const std::map<std::string, std::size_t>& columns() const { return columns_; }
  /// A cell of this row; empty if the table has no such column.
  std::string_view text(const std::string& column) const;
  /// The cell's number, which may be followed by `unit`. `what` names it in a message.
  double number(const std::string& column, std::string_view what, std::string_view unit = {});

  /// The file and line of this row, or of the header before the first.
  std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  /// Splits the record at `offset_` into `cells_`; false if it ends inside quotation marks.
  bool split_record(bool may_span_lines);
  void find_header(const Columns& columns);
  void check_decimal_mark(const std::string& digits, std::string_view what);

  std::string name_;
  std::string text_;
  std::size_t offset_ = 0;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
  char separator_ = ',';
  std::vector<std::string> cells_;
  std::map<std::string, std::size_t> columns_;
  std::size_t width_ = 0;
  bool seen_decimal_point_ = false;
  bool seen_decimal_comma_ = false;
  /// For each mark, the message about the first number in which it may separate thousands.
  std::map<char, std::string> doubts_;
};

}  // namespace echofield::io
