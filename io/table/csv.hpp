#pragma once

/// Users' text in the CSV files that we write.

#include <string>
#include <string_view>

namespace echofield::io {

/// Whether a spreadsheet would run this as a formula, or a reader skip it as a comment. Both look
/// past white space.
inline bool starts_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != text.npos && std::string_view("=+-@#").find(text[first]) != text.npos;
}

/// Whether `csv_cell` puts an apostrophe before this. Text that has its own gets one more, so that
/// a reader can always take one off.
inline bool needs_apostrophe(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != text.npos && starts_like_formula(text.substr(first));
}

/// In quotes (RFC 4180) if it holds anything that a spreadsheet may split a row at.
inline std::string csv_quoted(const std::string& text) {
  if (text.find_first_of(",;\t\"\r\n") == text.npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

/// A name as one cell. One that starts like a formula gets an apostrophe, which marks it as text.
inline std::string csv_cell(std::string_view text) {
  return csv_quoted((needs_apostrophe(text) ? "'" : "") + std::string(text));
}

/// A file's path as one cell. One that starts like a formula gets "./", so it is still that path.
inline std::string csv_path(std::string_view path) {
  return csv_quoted((starts_like_formula(path) ? "./" : "") + std::string(path));
}

}  // namespace echofield::io
