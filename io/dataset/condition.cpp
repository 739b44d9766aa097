#include "io/dataset/condition.hpp"

#include "io/dataset/layout.hpp"
#include "io/staging/seal.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {

Examined examine(const std::filesystem::path& path) {
  if (!exists(symlink_status(path))) return {};
  const Seal state = check_seal(path);
  if (state == Seal::broken) return {Condition::damaged};
  try {
    const hdf5::File file = hdf5::File::open(path);
    Examined found{state == Seal::intact ? Condition::whole : Condition::unchecked,
                   read_provenance(file)};
    if (file.has("shards")) {
      found.shards = file.array("shards/bytes").rows();
    } else {
      found.rows = {file.attribute<std::int64_t>("first_row"),
                    file.attribute<std::int64_t>("rows")};
      if (file.has_attribute("shards")) found.shards = file.attribute<std::int64_t>("shards");
    }
    return found;
  } catch (const InputError&) {
    if (state == Seal::intact) throw;
    return {Condition::damaged};
  }
}

}  // namespace echofield::io
