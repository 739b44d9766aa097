#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

/// Checksums of a whole HDF5 file, as text in its user block. docs/formats.md describes them.
namespace echofield::io {

/// The size of that block.
inline constexpr std::int64_t kSealBytes = 4096;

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

std::uint64_t checksum_of(std::span<const std::byte> bytes, std::uint64_t seed = 0);

/// A run of the file that is summed apart, so that a writer who knows its sum spares reading it
/// back.
struct Payload {
  std::int64_t offset = kSealBytes, bytes = 0;
  std::optional<std::uint64_t> checksum{};
};

/// Writes the checksums into a closed file, and waits until all of it is on the disk.
void seal(const std::filesystem::path& path, const Payload& payload = {});

enum class Seal {
  intact,
  broken,
  absent,  ///< it is an HDF5 file with no user block
};
/// Reads the whole file. Throws InputError if it cannot be opened.
Seal check_seal(const std::filesystem::path& path);

/// Whether it starts as a sealed file does, however the rest has fared.
bool has_been_sealed(const std::filesystem::path& path);

}  // namespace echofield::io
