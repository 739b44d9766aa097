#include "io/dataset/direct_writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "io/staging/output_file.hpp"

namespace echofield::io {
namespace {

/// One huge page, which the kernel pins and hands to the disk in one piece.
constexpr std::size_t kBufferBytes = std::size_t{2} << 20;

}  // namespace

DirectWriter::DirectWriter(const std::filesystem::path& path, std::int64_t offset,
                           std::int64_t bytes)
    : path_(path),
      buffer_(static_cast<std::byte*>(std::aligned_alloc(kBufferBytes, kBufferBytes)), std::free),
      offset_(offset),
      file_(path, O_WRONLY) {
  if (!file_.is_open()) fail_to_write(path_);
  if (!buffer_) throw std::bad_alloc();
  madvise(buffer_.get(), kBufferBytes, MADV_HUGEPAGE);
  if (fallocate(file_.get(), 0, offset, bytes) != 0 && (errno == ENOSPC || errno == EDQUOT))
    fail_to_write(path_);
  is_direct_ = fcntl(file_.get(), F_SETFL, O_DIRECT) == 0;
}

void DirectWriter::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), kBufferBytes - filled_);
    std::memcpy(buffer_.get() + filled_, bytes.data(), count);
    filled_ += count;
    bytes = bytes.subspan(count);
    if (filled_ == kBufferBytes) flush();
  }
}

void DirectWriter::flush() {
  for (std::size_t done = 0; done < filled_;) {
    const std::size_t left = filled_ - done;
    const bool is_whole_blocks = is_direct_ && left >= kAlignment;
    const std::size_t count = is_whole_blocks ? left - left % kAlignment : left;
    const ssize_t written = pwrite(file_.get(), buffer_.get() + done, count, offset_);
    if (written > 0) {
      done += written;
      offset_ += written;
    } else if (written < 0 && errno == EINVAL && is_direct_) {
      // The last part of a block, or a disk with larger blocks: the cache takes the rest.
      is_direct_ = false;
      if (fcntl(file_.get(), F_SETFL, 0) != 0) fail_to_write(path_);
    } else if (written == 0 || errno != EINTR) {
      if (written == 0) errno = ENOSPC;
      fail_to_write(path_);
    }
  }
  filled_ = 0;
}

void DirectWriter::close() {
  flush();
  if (::close(file_.release()) != 0) fail_to_write(path_);
}

}  // namespace echofield::io
