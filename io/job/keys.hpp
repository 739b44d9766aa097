#pragma once

#include <set>
#include <string>

#include "io/job/document.hpp"

namespace echofield::io {

/// Refuses a key or section that no job has, and suggests the nearest.
void check_keys_known(const Value& document);

/// Refuses a key that this kind of job did not read, and says what it needs.
void check_keys_used(const Value& document, const std::set<std::string>& used);

/// The value of a dotted key; null if it is not given.
const Value* find_key(const Value& document, std::string_view key);

}  // namespace echofield::io
