#pragma once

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
  std::int64_t offset = kChecksumBlockBytes, bytes = 0;
  bool has_row_checksums = false;  ///< in the rest of the file; the block then has no sum of it
};

/// Writes the checksums into a closed file, and waits until all of it is on the disk.
void write_checksums(const std::filesystem::path& path, const Payload& payload = {});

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
