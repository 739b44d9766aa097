#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace echofield::io {

/// A TOML value and where it came from.
struct Value {
  enum class Kind { boolean, integer, real, text, list, table, date };

  Kind kind = Kind::table;
  std::string key;    ///< within its table
  std::string place;  ///< "job.toml:4", or "job.toml: --set seed=2"
  bool overridden = false;
  std::int64_t integer = 0;  ///< also of a boolean
  double real = 0;           ///< also of an integer
  std::string text;          ///< of an override that is no list or table: always, as typed
  std::vector<Value> items;  ///< of a list or a table

  const Value* find(std::string_view name) const;
  /// For a message: `"six"`, `2.5`, `a list of 3`.
  std::string describe() const;
  [[noreturn]] void fail(std::string_view cause) const;
};

/// Whether a message should give the line, or the user has never seen the text.
enum class Lines { numbered, unseen };
/// Throws InputError.
Value parse_document(std::string_view text, const std::string& name, Lines lines = Lines::numbered);

/// Applies `a.b=value`, where the value is TOML, with or without quotes, or else plain text.
void apply_override(Value& document, const std::string& assignment);

/// As a TOML string, which may also serve as a key.
std::string toml_string(std::string_view text);

}  // namespace echofield::io
