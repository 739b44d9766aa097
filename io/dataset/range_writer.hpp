#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "io/staging/descriptor.hpp"

namespace echofield::io {

/// Fills ranges of an existing file, while other processes may fill others.
class RangeWriter {
 public:
  /// A writer of much passes the page cache by, where the file system allows: taking fresh memory
  /// for the cache costs more processor time than rendering the samples does.
  enum class Amount { little, much };
  static Amount amount_of(std::int64_t bytes) {
    return bytes < (16 << 20) ? Amount::little : Amount::much;
  }

  RangeWriter(const std::filesystem::path& path, Amount amount);

  /// Takes the disk space now, so that a full disk shows at once.
  void reserve(std::int64_t offset, std::int64_t bytes);
  void write(std::int64_t offset, std::span<const std::byte> bytes);
  /// Waits until all that was written is on the disk.
  void sync();
  void close();

 private:
  void write_cached(std::int64_t offset, std::span<const std::byte> bytes);
  void flush();

  std::filesystem::path path_;
  Descriptor cached_;
  std::optional<Descriptor> direct_;
  /// Holds `filled_` bytes for `offset_`, which is the start of a block.
  std::unique_ptr<std::byte, decltype(&std::free)> buffer_{nullptr, std::free};
  std::size_t filled_ = 0;
  std::int64_t offset_ = 0;
};

}  // namespace echofield::io
