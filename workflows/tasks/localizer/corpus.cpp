#include "workflows/tasks/localizer/corpus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "learn/train/split.hpp"
#include "sim/core/error.hpp"
#include "sim/core/random.hpp"
#include "workflows/tasks/localizer/seen.hpp"

namespace echofield::workflows {
namespace {

/// For each row, a name that it shares with those that must stay on its side of the split.
struct SplitGroups {
  std::vector<std::uint64_t> names;
  bool are_pairs = false;
};

SplitGroups groups_of(const std::vector<SourceRow>& sources) {
  constexpr std::size_t kFewestRooms = 5;
  std::vector<std::uint64_t> rooms, scenes, pairs;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const SourceRow& source = sources[i];
    const ResponseKey& first =
        sources[i - (source.row - source.dataset->rows(source.scene).first)].key;
    rooms.push_back(first.room.fingerprint);
    scenes.push_back(Random(first.room.fingerprint).stream(first.head).key());
    pairs.push_back(source.key.pair);
  }
  if (learn::sorted_distinct(rooms).size() >= kFewestRooms) return {rooms};
  if (learn::sorted_distinct(scenes).size() > 1) return {scenes};
  return {pairs, true};
}

}  // namespace

LocalizerCorpus::LocalizerCorpus(std::span<const io::Dataset> datasets, double held_out_share,
                                 const learn::TrainingRecord& record) {
  for (const io::Dataset& dataset : datasets) {
    names += (names.empty() ? "" : ", ") + dataset.folder().string();
    blank.datasets.push_back(fingerprint_of(dataset));
  }
  const std::vector<SourceRow> all = source_rows(datasets, Sector::anywhere);
  const SplitGroups groups = groups_of(all);
  const std::vector<std::uint64_t> kept = learn::training_geometries(groups.names, held_out_share);
  if (kept.empty()) {
    throw InputError(
        fmt::format("{}: holding out {:g}% leaves no response to train on; simulate more (see the "
                    "recipe boxes), or give --hold-out 0",
                    names, 100 * held_out_share));
  }
  std::vector<ResponseKey> seen;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (groups.names[i] < kept.front()) continue;
    const auto place = std::ranges::lower_bound(kept, groups.names[i]) - kept.begin();
    sources.emplace_back(all[i]).split_draw =
        static_cast<double>(place) / static_cast<double>(kept.size());
    seen.push_back(all[i].key);
  }
  held_out = std::ssize(all) - std::ssize(sources);
  blank.record = record;
  blank.held_out = held_out_share;
  if (groups.are_pairs && held_out > 0) blank.lowest_pair = kept.front();
  record_scenes(blank, seen);
}

}  // namespace echofield::workflows
