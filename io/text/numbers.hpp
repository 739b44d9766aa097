#pragma once

#include <cstdint>
#include <string>

namespace echofield::io {

/// "4,012,345"
std::string with_commas(std::int64_t number);
/// "0.4 s", "3 min 20 s", "2 h 05 min"
std::string duration_text(double seconds);
/// "282 MB"
std::string size_text(std::int64_t bytes);

/// "1 scene", "1,000 scenes"
std::string counted(std::int64_t count, const std::string& thing);

}  // namespace echofield::io
