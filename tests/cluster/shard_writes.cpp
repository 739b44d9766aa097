// Times three ways for the members of a shard to write its rows, until they are on the disk.
// Usage: mpirun -n 4 shard_writes FILE

#include <fmt/format.h>
#include <hdf5.h>

#include <algorithm>

#include "io/dataset/range_writer.hpp"
#include "io/hdf5/hdf5.hpp"
#include "workflows/runtime/launch.hpp"
#include "workflows/runtime/mpi.hpp"
#include "workflows/runtime/timings.hpp"

using namespace echofield;
using namespace echofield::workflows;
namespace hdf5 = io::hdf5;

namespace {

enum class Way { independent, collective, ranges };

/// The ranks' pieces alternate in the file, as their traces do.
struct Shard {
  const Ranks& ranks;
  std::filesystem::path path;
  std::vector<std::uint8_t> piece;
  std::int64_t pieces_each;

  std::int64_t bytes() const { return std::ssize(piece) * pieces_each * ranks.size(); }
  std::int64_t start(std::int64_t number) const {
    return std::ssize(piece) * (number * ranks.size() + ranks.rank());
  }

  void write_through_mpi(Way way) const {
    hdf5::File file = hdf5::File::create(path, hdf5::Team{ranks.mpi_handle().value()});
    {
      const hdf5::Array array = file.create_array("values", hdf5::Type::u8, {bytes()});
      const hdf5::Handle transfer(H5Pcreate(H5P_DATASET_XFER));
      if (way == Way::collective) H5Pset_dxpl_mpio(transfer.get(), H5FD_MPIO_COLLECTIVE);
      const hsize_t count = piece.size();
      const hdf5::Handle memory(H5Screate_simple(1, &count, nullptr));
      const hdf5::Handle stored(H5Dget_space(array.id()));
      for (std::int64_t number = 0; number < pieces_each; ++number) {
        const hsize_t first = start(number);
        H5Sselect_hyperslab(stored.get(), H5S_SELECT_SET, &first, nullptr, &count, nullptr);
        array.place().check(H5Dwrite(array.id(), H5T_NATIVE_UINT8, memory.get(), stored.get(),
                                     transfer.get(), piece.data()),
                            "write it");
      }
    }
    file.close();
  }

  void write_ranges() const {
    std::int64_t offset = 0;
    ranks.on_root([&] {
      hdf5::File file = hdf5::File::create(path);
      offset = file.create_array("values", hdf5::Type::u8, {bytes()}).file_offset();
      file.close();
      io::RangeWriter(path, io::RangeWriter::Amount::little).reserve(offset, bytes());
    });
    offset = ranks.broadcast_value(offset);
    io::RangeWriter writer(path, io::RangeWriter::amount_of(bytes()));
    for (std::int64_t number = 0; number < pieces_each; ++number)
      writer.write(offset + start(number), std::as_bytes(std::span(piece)));
    writer.close();
  }

  double seconds(Way way) const {
    ranks.on_root([&] { std::filesystem::remove(path); });
    return seconds_of([&] {
      way == Way::ranges ? write_ranges() : write_through_mpi(way);
      ranks.barrier();
      ranks.on_root([&] { io::RangeWriter(path, io::RangeWriter::Amount::little).sync(); });
    });
  }
};

void compare(const Ranks& ranks, const std::filesystem::path& path) {
  constexpr std::int64_t kShardBytes = 42'000'000;
  constexpr int kRuns = 9;
  if (ranks.is_root()) fmt::print("piece, bytes | independent | collective | ranges (median ms)\n");
  for (const std::int64_t size : {5'300, 100'000, 1'600'000}) {
    const Shard shard{ranks, path, std::vector<std::uint8_t>(size, 1),
                      kShardBytes / size / ranks.size()};
    std::array<std::array<double, kRuns>, 3> times{};
    for (int run = 0; run < kRuns; ++run) {
      for (const Way way : {Way::independent, Way::collective, Way::ranges})
        times[static_cast<int>(way)][run] = 1000 * shard.seconds(way);
    }
    for (auto& way : times) std::ranges::sort(way);
    if (ranks.is_root()) {
      fmt::print("{} | {:.0f} | {:.0f} | {:.0f}\n", size, times[0][kRuns / 2], times[1][kRuns / 2],
                 times[2][kRuns / 2]);
    }
  }
  ranks.on_root([&] { std::filesystem::remove(path); });
}

}  // namespace

int main(int argc, char** argv) {
  const auto failure = attempt([&] {
    if (argc != 2) throw std::invalid_argument("usage: shard_writes FILE");
    compare(World::join().ranks, argv[1]);
    mpi::finalize();
  });
  if (!failure) return 0;
  failure->print();
  mpi::abort(failure->exit_status());
}
