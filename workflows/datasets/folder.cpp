#include "workflows/datasets/folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "io/dataset/condition.hpp"
#include "io/dataset/layout.hpp"
#include "io/staging/checksums.hpp"
#include "io/text/faults.hpp"
#include "io/text/numbers.hpp"
#include "sim/core/error.hpp"
#include "workflows/datasets/verify.hpp"
#include "workflows/runtime/stop.hpp"
#include "workflows/runtime/timings.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_other_job(const fs::path& folder) {
  io::fail(folder,
           "it holds another job's data (the settings, mesh, materials or points differ); give "
           "another folder, or remove this one");
}

/// A link to nothing counts: writing would replace it.
bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

void check_is_folder(const fs::path& path) {
  if (is_there(path) && !fs::is_directory(path))
    io::fail(path, "it is in the way, and is not a folder");
}

/// Runs `work`, and words what the file system has against it as bad input.
template <class Work>
auto in_folder(const fs::path& folder, const Work& work) {
  try {
    return work();
  } catch (const fs::filesystem_error& error) {
    io::fail(error.path1().empty() ? folder : error.path1(), error.code().message());
  }
}

bool opens_as_dataset(const fs::path& folder) {
  try {
    return io::Dataset(folder).row_count() > 0;
  } catch (const InputError&) {
    return false;
  }
}

/// If dataset.h5 is there at all, it must be this job's.
io::Examined examine_index(const fs::path& folder, const io::Provenance& provenance,
                           bool has_shards) {
  const fs::path path = folder / io::kIndexName;
  io::Examined index = io::examine(path);
  if (index.condition == io::Condition::damaged && !(has_shards && io::has_checksum_block(path))) {
    io::fail(
        path,
        "it is not this job's index, and would be overwritten; move it or give another folder");
  }
  if (index.is_usable() && index.provenance.fingerprint != provenance.fingerprint)
    refuse_other_job(folder);
  return index;
}

struct Found {
  bool is_indexed = false;  ///< it has a sound index, and every shard at its size
  /// Why nothing may be added to it. Another version of the program may trace differently, and cut
  /// other shards; another kind of device gives other bits.
  std::string other_maker;
};

Found look_at(const fs::path& folder, const io::Provenance& provenance) {
  check_is_folder(folder);
  check_is_folder(folder / io::kShardFolder);
  const std::vector<io::ShardFile> files = io::list_shard_files(folder);
  for (const io::ShardFile& file : files) {
    if (!provenance.fingerprint.starts_with(file.job)) refuse_other_job(folder);
  }
  io::Examined probe = examine_index(folder, provenance, !files.empty());
  const bool is_indexed = probe.is_usable() && opens_as_dataset(folder);
  for (const io::ShardFile& file : files) {
    if (file.is_finished && !probe.is_usable()) probe = io::examine(file.path);
  }
  if (!probe.is_usable()) return {};
  return {is_indexed, io::other_maker(probe.provenance, provenance).value_or("")};
}

/// What fails its checksum may be an index that its owner has added to.
void set_aside_damaged_index(const fs::path& folder) {
  const fs::path index = folder / io::kIndexName;
  if (io::examine(index).condition != io::Condition::damaged) return;
  fs::path kept = index;
  while (is_there(kept)) kept += ".old";
  fs::rename(index, kept);
}

/// Only waveforms of a set length have a size that is known beforehand.
void check_space(const fs::path& folder, const io::Provenance& provenance, const WorkPlan& plan,
                 std::span<const std::int64_t> missing) {
  const sim::Response& response = provenance.settings.response;
  if (provenance.store != io::Store::waveforms || !response.seconds) return;
  double needed = 0;
  for (const std::int64_t shard : missing) {
    needed += static_cast<double>(plan.shards()[shard].rows.count) * response.channels() *
              *response.seconds * response.sample_rate * sizeof(float);
  }
  fs::path existing = fs::absolute(folder / io::kShardFolder);
  while (!fs::exists(existing)) existing = existing.parent_path();
  std::error_code unknown;
  const fs::space_info space = fs::space(existing, unknown);
  if (unknown || space.capacity == 0) return;
  auto room = static_cast<double>(space.free);
  for (const io::ShardFile& file : io::list_shard_files(folder)) {
    const bool will_go = !file.is_finished || std::ranges::binary_search(missing, file.number);
    if (const auto bytes = fs::file_size(file.path, unknown); will_go && !unknown)
      room += static_cast<double>(bytes);
  }
  if (needed > room) {
    io::fail(folder, fmt::format("the waveforms need {}, and its disk has {} free; with store = "
                                 "\"echograms\" they are rendered when they are read",
                                 io::size_text(static_cast<std::int64_t>(needed)),
                                 io::size_text(static_cast<std::int64_t>(room))));
  }
}

}  // namespace

std::vector<std::int64_t> absent_shards(const fs::path& folder, const io::Provenance& provenance,
                                        const WorkPlan& plan, Part part) {
  std::vector<bool> is_there(plan.shards().size());
  for (const io::ShardFile& file :
       in_folder(folder, [&] { return io::list_shard_files(folder); })) {
    if (file.is_finished && file.number < std::ssize(is_there) &&
        provenance.fingerprint.starts_with(file.job))
      is_there[file.number] = true;
  }
  std::vector<std::int64_t> absent;
  for (std::int64_t shard = 0; shard < std::ssize(is_there); ++shard) {
    if (!is_there[shard] && part.owns(shard)) absent.push_back(shard);
  }
  return absent;
}

ClaimedFolder::ClaimedFolder(fs::path folder, const io::Provenance& provenance,
                             const WorkPlan& plan, Ranks ranks, Part part)
    : folder_(std::move(folder)),
      provenance_(provenance),
      plan_(plan),
      ranks_(std::move(ranks)),
      part_(part) {
  const Timed timed(Activity::io);
  Found found;
  ranks_.on_root(
      [&] { found = in_folder(folder_, [&] { return look_at(folder_, provenance_); }); });
  needs_index_ = !ranks_.broadcast_value(found.is_indexed);
  ranks_.broadcast(found.other_maker);
  if (!found.other_maker.empty()) {
    accept_if_whole(found.other_maker);
    return;
  }

  missing_ = unmade([&](std::int64_t shard) { return part.owns(shard); });
  needs_index_ |= !missing_.empty();
  if (!needs_index_) {
    if (ranks_.is_root()) io::Claim::sweep(folder_ / io::kShardFolder);
    return;
  }
  ranks_.on_root([&] { in_folder(folder_, [&] { claim(); }); });
  ranks_.broadcast(missing_);
}

void ClaimedFolder::accept_if_whole(const std::string& other_maker) {
  const std::vector<Verdict> verdicts = verify_dataset(folder_, ranks_, nullptr);
  for (const auto& [file, condition] : verdicts) {
    const bool is_index = file == io::kIndexName;
    if (condition == io::Condition::missing)
      io::fail(folder_ / file, "it is missing, but " + other_maker);
    if (condition == io::Condition::damaged && !is_index)
      io::fail(folder_ / file, "it is damaged, but " + other_maker);
  }
  is_anothers_ = true;
  if (!needs_index_) return;
  // An index holds nothing that its shards and the job do not, so any build can write it again.
  ranks_.on_root([&] {
    io::Provenance theirs = io::examine(folder_ / verdicts.at(1).file).provenance;
    theirs.settings.response.hrtf = provenance_.settings.response.hrtf;
    theirs.warnings = provenance_.warnings;
    claim_.emplace(folder_ / io::kShardFolder, folder_, "");
    in_folder(folder_, [&] { set_aside_damaged_index(folder_); });
    write_index(folder_, theirs, std::ssize(verdicts) - 1, Ranks());
  });
}

std::vector<std::int64_t> ClaimedFolder::unmade(
    const std::function<bool(std::int64_t)>& is_asked) const {
  std::vector<std::int64_t> all = ranks_.allgather(ranks_.together([&] {
    std::vector<std::int64_t> mine;
    for (std::int64_t shard = 0, asked = 0; shard < std::ssize(plan_.shards()); ++shard) {
      if (!is_asked(shard) || asked++ % ranks_.size() != ranks_.rank()) continue;
      throw_if_stop_requested();
      if (!in_folder(folder_, [&] { return is_made(shard); })) mine.push_back(shard);
    }
    return mine;
  }));
  std::ranges::sort(all);
  return all;
}

bool ClaimedFolder::is_made(std::int64_t shard) const {
  const io::Examined found = io::examine(folder_ / io::shard_name(provenance_.fingerprint, shard));
  if (!found.is_usable()) return false;
  if (found.provenance.fingerprint != provenance_.fingerprint) refuse_other_job(folder_);
  if (const auto reason = io::other_maker(found.provenance, provenance_))
    io::fail(folder_, *reason);
  const io::RowRange planned = plan_.shards()[shard].rows;
  return found.rows.first == planned.first && found.rows.count == planned.count;
}

void ClaimedFolder::claim() {
  check_space(folder_, provenance_, plan_, missing_);
  const fs::path shards = folder_ / io::kShardFolder, index = folder_ / io::kIndexName;
  const bool is_alone = part_.count == 1;
  for (fs::path path = shards; is_alone && !path.empty() && !is_there(path);
       path = path.parent_path()) {
    made_.push_back(path);
  }
  std::error_code error;
  fs::create_directories(shards, error);
  if (error) io::fail(folder_, "cannot make this folder: " + error.message());
  for (const fs::path& written : {folder_, shards}) {
    if (access(written.c_str(), W_OK) != 0) {
      io::fail(written, fmt::format("cannot write to it: {}", std::strerror(errno)));
    }
  }
  // Parts that would give other bits, as on another kind of processor, are kept apart.
  const std::string maker = provenance_.version + provenance_.device + provenance_.solver;
  const std::string party = fmt::format("{}-{:x}", provenance_.fingerprint,
                                        io::checksum_of(std::as_bytes(std::span(maker))));
  claim_.emplace(shards, folder_, is_alone ? "" : party);

  // Another run may have written more before it let go.
  const Found found = look_at(folder_, provenance_);
  if (!found.other_maker.empty()) io::fail(folder_, found.other_maker);
  const std::vector<io::ShardFile> files = io::list_shard_files(folder_);
  std::erase_if(missing_, [&](std::int64_t shard) { return !files.empty() && is_made(shard); });
  if (found.is_indexed && missing_.empty()) return;
  set_aside_damaged_index(folder_);
  fs::remove(index);
  for (const io::ShardFile& file : files) {
    if (file.is_finished ? std::ranges::binary_search(missing_, file.number)
                         : part_.owns(file.number))
      fs::remove(file.path);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(shards)) {
    if (is_alone && io::is_unfinished_file(entry.path().filename())) fs::remove(entry.path());
  }
}

bool ClaimedFolder::finish() {
  if (is_anothers_) return true;
  if (!needs_index_) return part_.count == 1;
  const Timed timed(Activity::io);
  if (part_.count > 1) {
    bool are_all_there = false;
    ranks_.on_root([&] { are_all_there = absent_shards(folder_, provenance_, plan_, {}).empty(); });
    if (!ranks_.broadcast_value(are_all_there)) return false;
    if (!unmade([&](std::int64_t shard) { return !part_.owns(shard); }).empty()) return false;
  }
  ranks_.on_root([&] {
    claim_->confirm();
    examine_index(folder_, provenance_, true);  // Something else may have taken its name by now.
  });
  index_times_ = write_index(folder_, provenance_, std::ssize(plan_.shards()), ranks_);
  return true;
}

ClaimedFolder::~ClaimedFolder() {
  claim_.reset();
  for (const fs::path& path : made_) rmdir(path.c_str());
}

}  // namespace echofield::workflows
