#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <span>

/// Checksums of a whole HDF5 file, as text in its user block. docs/formats.md describes them.
namespace echofield::io {

/// The size of that block.
inline constexpr std::int64_t kChecksumBlockBytes = 4096;

/// XXH3, of 64 bits.
class Checksum {
 public:
  Checksum();
  ~Checksum();

  void add(std::span<const std::byte> bytes);
  std::uint64_t value() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::uint64_t checksum_of(std::span<const std::byte> bytes);

/// A run of the file that is summed apart, so that the rest can be checked without reading it.
struct Payload {
  enum class Summed {
    whole,
    by_rows,    ///< whose checksums are in the rest of the file; the user block then has no sum
    by_blocks,  ///< so that ranks can share the work
  };
  /// Blocks end at the multiples of this in the file.
  static constexpr std::int64_t kBlockBytes = 1 << 20;

  std::int64_t offset = kChecksumBlockBytes, bytes = 0;
  Summed summed = Summed::whole;

  std::int64_t blocks() const { return (offset % kBlockBytes + bytes - 1) / kBlockBytes + 1; }
  /// For `blocks()`, the end.
  std::int64_t block_start(std::int64_t block) const {
    return std::clamp((offset / kBlockBytes + block) * kBlockBytes, offset, offset + bytes);
  }
};

/// Writes the checksums into a closed file, and waits until all of it is on the disk. With the
/// checksums of the payload's blocks, it need not read them.
void write_checksums(const std::filesystem::path& path, const Payload& payload = {},
                     std::span<const std::uint64_t> blocks = {});

enum class Integrity {
  intact,
  intact_but_for_payload,  ///< which was not read
  broken,
  absent,  ///< it is an HDF5 file with no user block
};
/// Reads the whole file, but for a payload that is larger than given or has row checksums. Throws
/// InputError if it cannot be opened.
Integrity verify_checksums(
    const std::filesystem::path& path,
    std::int64_t most_payload_bytes = std::numeric_limits<std::int64_t>::max());

/// Whether it starts as a file with checksums does, however the rest has fared.
bool has_checksum_block(const std::filesystem::path& path);

}  // namespace echofield::io
