#include "sim/mesh/sides.hpp"

#include <algorithm>
#include <unordered_map>

#include "sim/mesh/first_of.hpp"

namespace echofield::sim {

Sides::Sides(const Mesh& mesh) : mesh_(mesh), next_(3 * mesh.triangles.size()) {
  const auto ends = [&](std::uint32_t side) {
    return Link{min(from(side), to(side)), max(from(side), to(side))};
  };
  FirstOf firsts(count());
  for (std::uint32_t side = 0; side < count(); ++side) {
    const Link own = ends(side);
    std::uint32_t& first = firsts.place({own.first, own.second, 0},
                                        [&](std::uint32_t other) { return ends(other) == own; });
    next_[side] = side;
    if (first == FirstOf::kNone) first = side;
    std::swap(next_[side], next_[first]);
  }
}

std::vector<Loop> loops_of(std::vector<Link> links) {
  std::ranges::sort(links);
  std::vector<bool> used(links.size());
  const auto first_from = [&](Link link) { return std::ranges::lower_bound(links, link); };
  std::vector<Loop> loops;
  for (const Link& start : links) {
    Loop path{start.first};
    std::unordered_map<std::uint32_t, std::size_t> places{{start.first, 0}};
    while (true) {
      auto link = first_from({path.back(), 0});
      while (link != links.end() && link->first == path.back() && used[link - links.begin()])
        ++link;
      if (link == links.end() || link->first != path.back()) break;
      used[link - links.begin()] = true;
      const Link reverse{link->second, link->first};
      if (const auto back = first_from(reverse); back != links.end() && *back == reverse)
        used[back - links.begin()] = true;
      const auto [place, is_new] = places.emplace(link->second, path.size());
      if (is_new) {
        path.push_back(link->second);
        continue;
      }
      const std::size_t first = place->second;
      loops.emplace_back(path.data() + first, path.data() + path.size());
      for (; path.size() > first + 1; path.pop_back()) places.erase(path.back());
    }
  }
  return loops;
}

}  // namespace echofield::sim
