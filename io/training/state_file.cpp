#include "io/training/state_file.hpp"

#include <fmt/format.h>

#include "io/dataset/version.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/staging/checksums.hpp"
#include "io/staging/staged_file.hpp"
#include "learn/backend/version.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

std::string maker() {
  return fmt::format("echofield {} on {}, with {} and solver {}", program_version(),
                     program_device(), learn::backend_version(), program_solver());
}

}  // namespace

void write_training_state(const std::filesystem::path& path, const TrainingState& state) {
  StagedFile(path, Replaces::anything()).write([&](const std::filesystem::path& staged) {
    hdf5::File file = hdf5::File::create(staged, {}, kChecksumBlockBytes);
    file.set_attribute("maker", maker());
    file.set_attribute("arrays", std::ssize(state.arrays));
    for (std::size_t i = 0; i < state.arrays.size(); ++i)
      file.write(fmt::format("array{}", i), state.arrays[i]);
    file.write("history", state.history);
    file.write("best_model", state.best_model);
    file.close();
    write_checksums(staged);
  });
}

TrainingState read_training_state(const std::filesystem::path& path) {
  if (verify_checksums(path) != Integrity::intact) {
    throw InputError(path.string() + ": it is damaged; remove it to train from the start");
  }
  const hdf5::File file = hdf5::File::open(path);
  if (const auto other = file.attribute<std::string>("maker"); other != maker()) {
    file.place().fail(fmt::format(
        "this training was begun by {}, and {} would give other bits; {}, or remove this "
        "file to train from the start",
        other, maker(), how_to_get_solver(other)));
  }
  TrainingState state{{}, file.read<double>("history"), file.read<char>("best_model")};
  for (int i = 0; i < file.attribute<int>("arrays"); ++i)
    state.arrays.push_back(file.read<float>(fmt::format("array{}", i)));
  return state;
}

bool is_own_training_state(const std::filesystem::path& path) {
  return verify_checksums(path) == Integrity::intact &&
         hdf5::File::open(path).attribute<std::string>("maker") == maker();
}

}  // namespace echofield::io
