#include "io/text/words.hpp"

#include "io/text/text.hpp"

namespace echofield::io {

std::vector<std::string> words_of(std::string_view name) {
  const auto is_upper = [&](std::size_t i) { return name[i] >= 'A' && name[i] <= 'Z'; };
  // The bytes of other scripts count as small letters.
  const auto is_lower = [&](std::size_t i) {
    return i < name.size() && ((name[i] >= 'a' && name[i] <= 'z') || (name[i] & 0x80) != 0);
  };
  std::vector<std::string> words;
  std::size_t start = 0;
  const auto end_word = [&](std::size_t end) {
    if (end > start) words.push_back(folded(name.substr(start, end - start)));
    start = end;
  };
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (is_upper(i)) {
      const bool after_small = i > 0 && name[i - 1] >= 'a' && name[i - 1] <= 'z';
      const bool before_small = i + 1 < name.size() && name[i + 1] >= 'a' && name[i + 1] <= 'z';
      if (after_small || before_small) end_word(i);
    } else if (!is_lower(i)) {
      end_word(i);
      ++start;
    }
  }
  end_word(name.size());
  return words;
}

bool is_among(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    const std::string_view known = take_word(list);
    if (known.empty() || !word.starts_with(known)) continue;
    const std::string_view ending = word.substr(known.size());
    const bool takes_es = known.ends_with('s') || known.ends_with('h') || known.ends_with('x');
    if (ending.empty() || ending == (takes_es ? "es" : "s") ||
        (ending == "s" && known.ends_with('h')))
      return true;
  }
  return false;
}

}  // namespace echofield::io
