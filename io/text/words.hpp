#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace echofield::io {

/// The words of a name, folded: "MDFWallPanels_02b" has "mdf", "wall", "panels" and "b".
std::vector<std::string> words_of(std::string_view name);

/// Whether a list of words with spaces between them has this one, or its singular.
bool is_among(std::string_view word, std::string_view list);

}  // namespace echofield::io
