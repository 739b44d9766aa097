#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <span>

namespace echofield::io {

/// Fills a long run of an existing file, in order, past the page cache where the file system
/// allows. Taking fresh memory for the cache costs more processor time than rendering the samples
/// does.
class DirectWriter {
 public:
  static constexpr std::int64_t kAlignment = 4096;

  /// `offset` is a multiple of kAlignment. Reserves the space, so a full disk shows at once.
  DirectWriter(const std::filesystem::path& path, std::int64_t offset, std::int64_t bytes);
  DirectWriter(const DirectWriter&) = delete;
  DirectWriter& operator=(const DirectWriter&) = delete;
  ~DirectWriter();

  void append(std::span<const std::byte> bytes);
  void close();

 private:
  void flush();
  [[noreturn]] void fail(int code) const;

  std::filesystem::path path_;
  std::unique_ptr<std::byte, decltype(&std::free)> buffer_;
  std::size_t filled_ = 0;
  std::int64_t offset_;
  int descriptor_ = -1;
  bool is_direct_ = false;
};

}  // namespace echofield::io
