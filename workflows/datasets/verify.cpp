#include "workflows/datasets/verify.hpp"

#include <algorithm>

#include "io/dataset/layout.hpp"
#include "sim/core/error.hpp"
#include "workflows/runtime/progress.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;
using io::Condition;

/// What the dataset should hold.
struct Contents {
  Condition index = Condition::missing;
  std::string fingerprint;
  std::int64_t shards = 0;
  std::vector<std::int64_t> first_rows{}, bytes{};  ///< empty without a usable index
};

Contents contents_of(const fs::path& folder) {
  const io::Examined index = io::examine(folder / io::kIndexName);
  Contents contents{index.condition, index.provenance.fingerprint, index.shards};
  if (index.is_usable()) {
    const io::hdf5::File file = io::hdf5::File::open(folder / io::kIndexName);
    contents.first_rows = file.read<std::int64_t>("shards/first_row");
    contents.bytes = file.read<std::int64_t>("shards/bytes");
    return contents;
  }
  // Each shard says how many there are. Failing that, their names say how many there are at least.
  bool is_told = false;
  for (const io::ShardFile& file : io::list_shard_files(folder)) {
    if (!file.is_finished) continue;
    contents.shards = std::max(contents.shards, file.number + 1);
    if (is_told) continue;
    const io::Examined shard = io::examine(file.path);
    is_told = shard.is_usable();
    contents.fingerprint = is_told ? shard.provenance.fingerprint : file.job;
    contents.shards = std::max(contents.shards, shard.shards);
  }
  if (contents.shards > 0 || index.condition != Condition::missing) return contents;
  throw InputError(folder.string() + ": it is not a dataset: it has no " + io::kIndexName +
                   " and no shard");
}

Condition condition_of(const fs::path& folder, const Contents& contents, std::size_t number) {
  const fs::path path =
      folder / io::shard_name(contents.fingerprint, static_cast<std::int64_t>(number));
  const io::Examined shard = io::examine(path);
  if (!shard.is_usable()) return shard.condition;
  const bool is_in_place =
      number >= contents.bytes.size() || (shard.rows.first == contents.first_rows[number] &&
                                          std::cmp_equal(file_size(path), contents.bytes[number]));
  return is_in_place && shard.provenance.fingerprint == contents.fingerprint ? shard.condition
                                                                             : Condition::damaged;
}

}  // namespace

std::vector<Verdict> verify_dataset(const fs::path& folder, const Ranks& ranks, std::FILE* log) {
  Contents contents;
  ranks.on_root([&] { contents = contents_of(folder); });
  ranks.broadcast(contents.fingerprint);
  ranks.broadcast(contents.first_rows);
  ranks.broadcast(contents.bytes);
  const std::int64_t shards = ranks.broadcast_value(contents.shards);

  std::vector<Verdict> verdicts{{io::kIndexName, ranks.broadcast_value(contents.index)}};
  Progress progress("shards checked", shards, log);
  const auto conditions = ranks.gather<Condition>(shards, [&](std::int64_t number, auto& found) {
    found.push_back(condition_of(folder, contents, number));
    progress.update(std::ssize(found) * ranks.size());
  });
  for (std::int64_t number = 0; number < shards; ++number) {
    verdicts.push_back({io::shard_name(contents.fingerprint, number), conditions[number]});
  }
  return verdicts;
}

}  // namespace echofield::workflows
