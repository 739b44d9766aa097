#include "workflows/simulate/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "io/dataset/layout.hpp"
#include "sim/core/error.hpp"
#include "workflows/ranks/progress.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, const std::string& cause) {
  throw InputError(fmt::format("{}: {}", path.string(), cause));
}

[[noreturn]] void refuse_other_job(const fs::path& folder) {
  refuse(folder,
         "it holds another job's data (the settings, mesh, materials or points differ); give "
         "another folder, or remove this one");
}

/// A link to nothing counts: writing would replace it.
bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

void check_is_folder(const fs::path& path) {
  if (is_there(path) && !fs::is_directory(path))
    refuse(path, "it is in the way, and is not a folder");
}

/// Whether dataset.h5 is there. If so it must be this job's.
bool has_own_index(const fs::path& folder, const io::Provenance& provenance) {
  const fs::path path = folder / io::kIndexName;
  if (!is_there(path)) return false;
  std::string fingerprint;
  try {
    fingerprint = io::read_provenance(io::hdf5::File::open(path)).fingerprint;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; it would be overwritten, so move it or give another folder",
                                 error.what()));
  }
  if (fingerprint != provenance.fingerprint) refuse_other_job(folder);
  return true;
}

/// What made the shard, if it is whole and is the one planned. HDF5 will not open a cut-off file.
std::optional<io::Provenance> read_shard(const fs::path& path, const PlannedShard& planned) {
  if (!is_there(path)) return std::nullopt;
  if (access(path.c_str(), R_OK) != 0) refuse(path, std::strerror(errno));
  try {
    const auto file = io::hdf5::File::open(path);
    if (file.attribute<std::int64_t>("first_row") != planned.rows.first ||
        file.attribute<std::int64_t>("rows") != planned.rows.count ||
        file.bytes() != static_cast<std::int64_t>(fs::file_size(path))) {
      return std::nullopt;
    }
    return io::read_provenance(file);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool opens_as_dataset(const fs::path& folder) {
  try {
    return io::Dataset(folder).row_count() > 0;
  } catch (const InputError&) {
    return false;
  }
}

std::optional<std::string> difference(const io::hdf5::File& shard,
                                      const io::Provenance& provenance) {
  if (const auto version = shard.attribute<std::string>("version"); version != provenance.version) {
    return fmt::format(
        "echofield {} began this dataset, and {} may give other results; "
        "finish it with that version, or give another folder",
        version, provenance.version);
  }
  if (const std::string device = shard.attribute<std::string>("device");
      device != provenance.device) {
    return fmt::format(
        "this dataset was begun on device {0}, and {1} rounds differently, so "
        "the two would give a mix that no run repeats; finish it with --device {0}, "
        "or give another folder",
        device, provenance.device);
  }
  return std::nullopt;
}

/// Another version of the program may trace differently, and cut other shards; another kind of
/// device gives other bits. Their finished dataset stands, but nothing is added to their shards.
/// Returns the reason, if there are such.
std::optional<std::string> other_maker(const fs::path& folder, const io::Provenance& provenance) {
  if (!fs::is_directory(folder / io::kShardFolder)) return std::nullopt;
  std::optional<std::string> other;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / io::kShardFolder)) {
    const std::string name = entry.path().filename().string();
    if (io::is_other_jobs_shard(name, provenance.fingerprint)) refuse_other_job(folder);
    if (other || entry.path().extension() != ".h5" || !entry.is_regular_file()) continue;
    try {
      const auto file = io::hdf5::File::open(entry.path());
      if (io::is_dataset_file(file)) other = difference(file, provenance);
    } catch (const InputError&) {
      continue;  // A damaged shard is made again.
    }
  }
  return other;
}

/// Only waveforms of a set length have a size that is known beforehand.
void check_space(const fs::path& folder, const io::Provenance& provenance, const Plan& plan,
                 const Missing& missing) {
  const sim::Response& response = provenance.settings.response;
  if (provenance.store != io::Store::waveforms || !response.seconds) return;
  double needed = 0;
  for (const std::int64_t shard : missing.shards) {
    needed += static_cast<double>(plan.shards()[shard].rows.count) * response.channels() *
              *response.seconds * response.sample_rate * sizeof(float);
  }
  fs::path existing = fs::absolute(folder / io::kShardFolder);
  while (!fs::exists(existing)) existing = existing.parent_path();
  std::error_code unknown;
  const fs::space_info space = fs::space(existing, unknown);
  if (unknown || space.capacity == 0) return;
  auto room = static_cast<double>(space.free);
  if (is_there(folder / io::kShardFolder)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(existing)) {
      if (io::is_unfinished_file(entry.path().filename()))
        room += static_cast<double>(entry.file_size());
    }
  }
  if (needed > room) {
    refuse(folder, fmt::format("the waveforms need {}, and its disk has {} free; with store = "
                               "\"echograms\" they are rendered when they are read",
                               size_text(static_cast<std::int64_t>(needed)),
                               size_text(static_cast<std::int64_t>(room))));
  }
}

Missing find_missing(const fs::path& folder, const io::Provenance& provenance, const Plan& plan) {
  check_is_folder(folder);
  check_is_folder(folder / io::kShardFolder);
  const bool has_index = has_own_index(folder, provenance);
  if (const auto reason = other_maker(folder, provenance)) {
    if (has_index && opens_as_dataset(folder)) return {false, {}};
    refuse(folder, *reason);
  }
  Missing missing;
  for (std::int64_t shard = 0; shard < std::ssize(plan.shards()); ++shard) {
    const auto found =
        read_shard(folder / io::shard_name(provenance.fingerprint, shard), plan.shards()[shard]);
    if (!found) {
      missing.shards.push_back(shard);
    } else if (found->fingerprint != provenance.fingerprint) {
      refuse_other_job(folder);
    }
  }
  missing.index = !has_index || !missing.shards.empty() || !opens_as_dataset(folder);
  check_space(folder, provenance, plan, missing);
  return missing;
}

}  // namespace

Missing survey(const fs::path& folder, const io::Provenance& provenance, const Plan& plan) {
  try {
    return find_missing(folder, provenance, plan);
  } catch (const fs::filesystem_error& error) {
    refuse(error.path1().empty() ? folder : error.path1(), error.code().message());
  }
}

ClaimedFolder::Lock::Lock(const fs::path& folder)
    : descriptor_(open((folder / io::kShardFolder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse(folder / io::kShardFolder, std::strerror(errno));
  // Where the file system has no locks, two runs waste work, but rename the same bytes into place.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    refuse(folder, "another run is writing to it");
  }
}

ClaimedFolder::Lock::~Lock() { close(descriptor_); }

ClaimedFolder::ClaimedFolder(const fs::path& folder, const io::Provenance& provenance,
                             const Plan& plan)
    : missing_(survey(folder, provenance, plan)) {
  if (!missing_.index) return;
  const fs::path shards = folder / io::kShardFolder;
  for (fs::path path = shards; !path.empty() && !is_there(path); path = path.parent_path()) {
    made_.push_back(path);
  }
  std::error_code error;
  fs::create_directories(shards, error);
  if (error) refuse(folder, "cannot make this folder: " + error.message());
  for (const fs::path& written : {folder, shards}) {
    if (access(written.c_str(), W_OK) != 0) {
      refuse(written, fmt::format("cannot write to it: {}", std::strerror(errno)));
    }
  }
  lock_.emplace(folder);

  // Another run may have written more before it let go of the lock.
  missing_ = survey(folder, provenance, plan);
  if (!missing_.index) return;
  fs::remove(folder / io::kIndexName);
  for (const fs::directory_entry& entry : fs::directory_iterator(shards)) {
    if (io::is_unfinished_file(entry.path().filename())) fs::remove(entry.path());
  }
}

ClaimedFolder::~ClaimedFolder() {
  for (const fs::path& path : made_) rmdir(path.c_str());
}

}  // namespace echofield::workflows
