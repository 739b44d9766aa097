#include "workflows/datasets/indexing.hpp"

#include "io/dataset/index.hpp"
#include "io/staging/temporary.hpp"
#include "workflows/runtime/mpi.hpp"
#include "workflows/runtime/timings.hpp"

namespace echofield::workflows {

IndexTimes write_index(const std::filesystem::path& folder, const io::Provenance& provenance,
                       std::int64_t shard_count, const Ranks& ranks) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<io::SceneSummary> scenes;
  const auto shards = ranks.gather<io::ShardSummary>(shard_count, [&](auto number, auto& results) {
    results.push_back(io::summarise_shard(folder, provenance, number, scenes));
  });
  scenes = ranks.allgather(scenes);

  std::string name = io::unfinished_path(folder / io::kShardFolder / io::kIndexName).string();
  ranks.broadcast(name);
  const std::filesystem::path path = name;
  const io::IndexWriter index{folder, path, provenance, shards};
  std::optional<io::Temporary> unfinished;
  io::IndexLayout layout;
  double alone_s = 0;
  ranks.on_root([&] {
    unfinished.emplace(path);
    alone_s += seconds_of([&] { layout = index.lay_out(scenes, mpi::self()); });
  });
  layout = ranks.broadcast_value(layout);

  // Each rank has blocks of its own, so no two share a page or a stripe of the file.
  const auto first_block = [&](int rank) {
    return ranks.share_start(layout.payload.blocks(), rank);
  };
  const auto sums = ranks.allgather(ranks.together([&] {
    return index.fill(layout, first_block(ranks.rank()), first_block(ranks.rank() + 1));
  }));
  ranks.on_root([&] {
    alone_s += seconds_of([&] { io::write_checksums(path, layout.payload, sums); });
    std::filesystem::rename(path, folder / io::kIndexName);
  });
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), alone_s};
}

}  // namespace echofield::workflows
