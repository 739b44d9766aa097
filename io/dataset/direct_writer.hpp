#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <span>

#include "io/staging/descriptor.hpp"

namespace echofield::io {

/// Fills a long run of an existing file, in order, past the page cache where the file system
/// allows. Taking fresh memory for the cache costs more processor time than rendering the samples
/// does.
class DirectWriter {
 public:
  static constexpr std::int64_t kAlignment = 4096;

  /// `offset` is a multiple of kAlignment. Reserves the space, so a full disk shows at once.
  DirectWriter(const std::filesystem::path& path, std::int64_t offset, std::int64_t bytes);

  void append(std::span<const std::byte> bytes);
  void close();

 private:
  void flush();

  std::filesystem::path path_;
  std::unique_ptr<std::byte, decltype(&std::free)> buffer_;
  std::size_t filled_ = 0;
  std::int64_t offset_;
  Descriptor file_;
  bool is_direct_ = false;
};

}  // namespace echofield::io
