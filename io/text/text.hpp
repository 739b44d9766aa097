#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace echofield::io {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// These three throw InputError.
std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes);
/// Without a byte-order mark, and with every line ended by "\n". It is for formats whose comments
/// may be in any encoding: the caller checks what it keeps with `is_utf8`.
std::string read_lines(const std::filesystem::path& path, std::size_t max_bytes);
/// The same, of a file that must be UTF-8 throughout.
std::string read_text(const std::filesystem::path& path, std::size_t max_bytes);

/// Up to `count` bytes; none if the file cannot be read.
std::string read_start(const std::filesystem::path& path, std::size_t count);

bool is_utf8(std::string_view text);
/// In Unicode's form NFC, where "ü" is the same whether it was saved as one character or as two.
std::string composed(std::string_view text);
/// What two names share if they differ only in letter case, in Unicode's forms or by invisible
/// characters.
std::string folded(std::string_view text);

/// Without spaces at either end, no-break ones too.
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// In quotation marks, and shortened if need be, for a message.
std::string quote(std::string_view text);
/// `"a", "b" and 3 more`.
std::string quote_some(std::span<const std::string> names, std::size_t most = 12);
/// Removes the first word, and the white space before it; empty at the end of the text.
std::string_view take_word(std::string_view& text);

/// Nothing unless all of the text is one finite number.
std::optional<double> parse_number(std::string_view text);

/// ` (did you mean "word"?)`, or nothing if no word is near.
std::string suggest(std::string_view typed, std::span<const std::string> words);
/// Insertions, deletions, replacements and swaps of neighbours (optimal string alignment), whatever
/// the letter case.
std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace echofield::io
