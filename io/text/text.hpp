#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace echofield::io {

/// A UTF-8 file, without its byte-order mark and with every line ended by "\n". Throws InputError.
std::string read_text(const std::filesystem::path& path, std::size_t max_bytes);

/// Without spaces at either end, no-break ones too.
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// In quotation marks, and shortened if need be, for a message.
std::string quote(std::string_view text);

/// Nothing unless all of the text is one finite number.
std::optional<double> parse_number(std::string_view text);

/// ` (did you mean "word"?)`, or nothing if no word is near.
std::string suggest(std::string_view typed, std::span<const std::string> words);
/// Insertions, deletions, replacements and swaps of neighbours (optimal string alignment), whatever
/// the letter case.
std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace echofield::io
