#include "io/job/document.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <optional>

#include "io/text/faults.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

/// No key of a job lies deeper.
constexpr int kMaxDepth = 8;

/// toml++ recurses once for each part of a dotted key, with no limit of its own.
void refuse_long_keys(std::string_view text, const std::string& name) {
  constexpr int kMaxDots = 200;
  int dots = 0;
  std::size_t line = 1;
  for (const char c : text) {
    if (c == '\n') ++line;
    if (c == '\n' || c == ',') dots = 0;
    if (c == '.' && ++dots > kMaxDots) {
      throw InputError(fmt::format("{}:{}: a key or text has more than {} dots, the limit", name,
                                   line, kMaxDots));
    }
  }
}

Value convert(const toml::node& node, const std::string& name, Lines lines, bool overridden,
              int depth = 0) {
  Value value;
  value.overridden = overridden;
  value.place =
      lines == Lines::unseen ? name : fmt::format("{}:{}", name, node.source().begin.line);
  if (depth > kMaxDepth) value.fail("the tables or lists are nested too deeply");
  if (const auto* table = node.as_table()) {
    for (const auto& [key, child] : *table) {
      value.items.push_back(convert(child, name, lines, overridden, depth + 1));
      value.items.back().key = key.str();
    }
  } else if (const auto* list = node.as_array()) {
    value.kind = Value::Kind::list;
    for (const auto& item : *list)
      value.items.push_back(convert(item, name, lines, overridden, depth + 1));
  } else if (const auto* text = node.as_string()) {
    value.kind = Value::Kind::text;
    value.text = text->get();
  } else if (const auto* integer = node.as_integer()) {
    value.kind = Value::Kind::integer;
    value.integer = integer->get();
    value.real = static_cast<double>(value.integer);
  } else if (const auto* real = node.as_floating_point()) {
    value.kind = Value::Kind::real;
    value.real = real->get();
  } else if (const auto* boolean = node.as_boolean()) {
    value.kind = Value::Kind::boolean;
    value.integer = boolean->get() ? 1 : 0;
  } else {
    value.kind = Value::Kind::date;
  }
  return value;
}

std::optional<Value> parse_line(const std::string& line, const std::string& place) {
  refuse_long_keys(line, place);
  try {
    return convert(toml::parse(line), place, Lines::unseen, true);
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

Value override_value(const std::string& typed, const std::string& place) {
  const auto parsed = parse_line("value = " + typed, place);
  Value value;
  if (parsed && parsed->items.size() == 1) {
    value = parsed->items.front();
    // Quotes that the shell left in place may hold a value of any kind.
    if (value.kind == Value::Kind::text) return override_value(value.text, place);
  } else {
    // Forms that people type and TOML lacks: ".5", "True".
    const auto number = parse_number(typed);
    const std::string word = lower_case(typed);
    value.kind = number                              ? Value::Kind::real
                 : word == "true" || word == "false" ? Value::Kind::boolean
                                                     : Value::Kind::text;
    value.real = number.value_or(0);
    value.integer = word == "true" ? 1 : 0;
    value.place = place;
    value.overridden = true;
  }
  if (value.kind != Value::Kind::list && value.kind != Value::Kind::table) value.text = typed;
  return value;
}

}  // namespace

const Value* Value::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Value::key);
  return found == items.end() ? nullptr : &*found;
}

std::string Value::describe() const {
  switch (kind) {
    case Kind::boolean:
      return integer != 0 ? "true" : "false";
    case Kind::integer:
      return fmt::format("{}", integer);
    case Kind::real:
      return fmt::format("{}", real);
    case Kind::text:
      return quote(text);
    case Kind::list:
      return fmt::format("a list of {}", items.size());
    case Kind::table:
      return "a table";
    case Kind::date:
      break;
  }
  return "a date or time";
}

void Value::fail(std::string_view cause) const { io::fail(place, cause); }

Value parse_document(std::string_view text, const std::string& name, Lines lines) {
  refuse_long_keys(text, name);
  try {
    Value document = convert(toml::parse(text), name, lines, false);
    document.place = name;
    return document;
  } catch (const toml::parse_error& error) {
    const bool cut_off = error.description().find("end-of-file") != std::string_view::npos;
    throw InputError(fmt::format("{}:{}: not valid TOML at column {}: {}{}", name,
                                 error.source().begin.line, error.source().begin.column,
                                 error.description(), cut_off ? " (is the file cut off?)" : ""));
  }
}

void apply_override(Value& document, const std::string& assignment) {
  const std::string place = fmt::format("{}: --set {}", document.place, quote(assignment));
  if (!is_utf8(assignment)) throw InputError(place + ": it is not UTF-8 text");
  const std::size_t equals = assignment.find('=');
  // TOML's own rules split the key, into a chain of tables with one item each.
  const auto chain = parse_line(assignment.substr(0, equals) + " = 0", place);
  if (equals == std::string::npos || !chain || chain->items.size() != 1) {
    throw InputError(place + ": it must read key=value, as in response.sample_rate=48000");
  }
  Value* target = &document;
  for (const Value* link = &*chain; !link->items.empty();) {
    link = &link->items.front();
    if (target->kind != Value::Kind::table) {
      link->fail(fmt::format("{} is {}, which has no keys", target->key, target->describe()));
    }
    auto found = std::ranges::find(target->items, link->key, &Value::key);
    if (found == target->items.end()) {
      found = target->items.insert(found, *link);
      found->items.clear();
    }
    target = &*found;
  }
  Value value = override_value(std::string(trim(assignment.substr(equals + 1))), place);
  value.key = target->key;
  *target = std::move(value);
}

std::string toml_string(std::string_view text) {
  std::string escaped = "\"";
  for (const unsigned char c : text) {
    if (c < ' ' || c == 0x7f) {
      escaped += fmt::format("\\u{:04X}", c);
      continue;
    }
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += static_cast<char>(c);
  }
  return escaped + '"';
}

}  // namespace echofield::io
