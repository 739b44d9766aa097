#include "learn/heatmap/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "learn/train/split.hpp"

namespace echofield::learn {
namespace {

constexpr std::size_t kMaxGroups = 16;
enum Stream : std::uint64_t { kShuffle, kGroup, kExample, kRest };

using Examples = std::vector<std::size_t>;

ImageSize larger(ImageSize a, ImageSize b) {
  return {max(a.rows, b.rows), max(a.columns, b.columns)};
}

/// A way to cut a group in two.
struct Cut {
  std::int64_t saved_pixels = 0;
  Examples order;
  std::size_t at = 0;
};

/// The cut, by rows or by columns, that saves most padding. It leaves whole rounds of the deal on
/// one side, and at least two on both.
Cut best_cut(const Examples& examples, std::span<const ImageSize> sizes, std::size_t batch) {
  const auto pixels = [](ImageSize size, std::size_t count) {
    return std::int64_t{size.rows} * size.columns * static_cast<std::int64_t>(count);
  };
  const std::size_t count = examples.size();
  Cut best;
  for (const auto side : {&ImageSize::rows, &ImageSize::columns}) {
    Examples order = examples;
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return sizes[i].*side; });
    std::vector<ImageSize> before(count + 1);
    std::vector<ImageSize> after(count + 1);
    for (std::size_t i = 0; i < count; ++i) {
      before[i + 1] = larger(before[i], sizes[order[i]]);
      after[count - 1 - i] = larger(after[count - i], sizes[order[count - 1 - i]]);
    }
    bool improved = false;
    for (std::size_t at = 2 * batch; at + 2 * batch <= count; at += batch) {
      const std::int64_t saved =
          pixels(after[0], count) - pixels(before[at], at) - pixels(after[at], count - at);
      if (saved <= best.saved_pixels) continue;
      best.saved_pixels = saved;
      best.at = at;
      improved = true;
    }
    if (improved) best.order = std::move(order);
  }
  return best;
}

}  // namespace

Schedule::Schedule(std::span<const PixelGrid> grids, int batch, std::uint64_t seed)
    : batch_(batch), random_(seed), example_count_(grids.size()) {
  std::vector<ImageSize> sizes;
  sizes.reserve(grids.size());
  for (const PixelGrid& grid : grids) {
    sizes.push_back({min(min(grid.rows, grid.columns), kMaxImageSide),
                     min(max(grid.rows, grid.columns), kMaxImageSide)});
  }
  std::vector<Examples> parts(1, Examples(grids.size()));
  std::iota(parts[0].begin(), parts[0].end(), 0);
  while (parts.size() < kMaxGroups) {
    Cut best;
    std::size_t part = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      Cut cut = best_cut(parts[i], sizes, batch);
      if (cut.saved_pixels <= best.saved_pixels) continue;
      best = std::move(cut);
      part = i;
    }
    if (best.saved_pixels == 0) break;
    const auto middle = best.order.begin() + static_cast<std::ptrdiff_t>(best.at);
    parts[part].assign(best.order.begin(), middle);
    parts.emplace_back(middle, best.order.end());
  }
  for (Examples& examples : parts) {
    std::ranges::sort(examples, {},
                      [&](std::size_t i) { return random_.stream(kShuffle).stream(i).key(); });
    ImageSize image;
    for (const std::size_t i : examples) image = larger(image, sizes[i]);
    groups_.push_back({image, std::move(examples)});
  }
}

const Schedule::Group& Schedule::group(std::int64_t step) const {
  std::size_t drawn =
      random_.stream(kGroup).stream(step).below(static_cast<std::int64_t>(example_count_));
  const Group* group = groups_.data();
  for (; drawn >= group->examples.size(); ++group) drawn -= group->examples.size();
  return *group;
}

std::vector<std::size_t> Schedule::shard(const Group& group, int slot) const {
  // With few examples an uneven deal would favour some, so then every slot holds them all.
  if (group.examples.size() < 2 * static_cast<std::size_t>(batch_)) return group.examples;
  Examples dealt;
  for (std::size_t i = slot; i < group.examples.size(); i += batch_) {
    dealt.push_back(group.examples[i]);
  }
  return dealt;
}

std::vector<std::size_t> Schedule::examples_of(Slots slots) const {
  Examples examples;
  for (const Group& group : groups_) {
    for (int slot = slots.first; slot < slots.first + slots.count; ++slot) {
      const Examples dealt = shard(group, slot);
      examples.insert(examples.end(), dealt.begin(), dealt.end());
    }
  }
  return sorted_distinct(std::move(examples));
}

std::size_t Schedule::example(std::int64_t step, int slot) const {
  const Examples dealt = shard(group(step), slot);
  return dealt[random_.stream(kExample).stream(step).stream(slot).below(std::ssize(dealt))];
}

Random Schedule::random(std::int64_t step, int slot) const {
  return random_.stream(kRest).stream(step).stream(slot);
}

}  // namespace echofield::learn
