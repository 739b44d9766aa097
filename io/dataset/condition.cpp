#include "io/dataset/condition.hpp"

#include "io/dataset/layout.hpp"
#include "io/dataset/shard_reader.hpp"
#include "io/staging/checksums.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

bool has_intact_rows(const std::filesystem::path& path, const Provenance& provenance) {
  try {
    ShardReader(path, provenance).check_rows();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Examined examine(const std::filesystem::path& path) {
  if (!exists(symlink_status(path))) return {};
  const Integrity state = verify_checksums(path);
  if (state == Integrity::broken) return {Condition::damaged};
  try {
    const hdf5::File file = hdf5::File::open(path);
    Examined found{state == Integrity::absent ? Condition::unchecked : Condition::whole,
                   read_provenance(file)};
    if (file.has("shards")) {
      found.shards = file.array("shards/bytes").rows();
      return found;
    }
    found.rows = {file.attribute<std::int64_t>("first_row"), file.attribute<std::int64_t>("rows")};
    if (file.has_attribute("shards")) found.shards = file.attribute<std::int64_t>("shards");
    if (file.has(kRowChecksums) && !has_intact_rows(path, found.provenance))
      return {Condition::damaged};
    return found;
  } catch (const InputError&) {
    if (state != Integrity::absent) throw;
    return {Condition::damaged};
  }
}

bool was_begun_by_this_solver(const std::filesystem::path& folder) {
  for (const ShardFile& file : list_shard_files(folder)) {
    if (file.is_finished && verify_checksums(file.path, 0) != Integrity::broken)
      return read_provenance(hdf5::File::open(file.path)).solver == program_solver();
  }
  return false;
}

}  // namespace echofield::io
