#pragma once

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string>
#include <vector>

namespace echofield::workflows {

/// "; did you mean NAME?" if one of `names` is a few edits from `typed`, or starts with it.
inline std::string suggestion(const std::string& typed, const std::vector<std::string>& names) {
  const std::string* best = nullptr;
  std::size_t fewest = std::max<std::size_t>(2, typed.size() / 3) + 1;
  for (const std::string& name : names) {
    std::vector<std::size_t> edits(name.size() + 1);
    std::iota(edits.begin(), edits.end(), 0);
    for (const unsigned char letter : typed) {
      std::size_t diagonal = edits[0]++;
      for (std::size_t at = 1; at <= name.size(); ++at) {
        const std::size_t replace = diagonal + (std::tolower(letter) == name[at - 1] ? 0 : 1);
        diagonal = edits[at];
        edits[at] = std::min({replace, edits[at] + 1, edits[at - 1] + 1});
      }
    }
    const std::size_t count = typed.size() > 2 && name.starts_with(typed) ? 1 : edits.back();
    if (count < fewest) {
      fewest = count;
      best = &name;
    }
  }
  return best == nullptr ? "" : "; did you mean " + *best + "?";
}

}  // namespace echofield::workflows
