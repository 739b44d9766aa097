#include "io/dataset/direct_writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

namespace echofield::io {
namespace {

/// One huge page, which the kernel pins and hands to the disk in one piece.
constexpr std::size_t kBufferBytes = std::size_t{2} << 20;

}  // namespace

DirectWriter::DirectWriter(const std::filesystem::path& path, std::int64_t offset,
                           std::int64_t bytes)
    : path_(path),
      buffer_(static_cast<std::byte*>(std::aligned_alloc(kBufferBytes, kBufferBytes)), std::free),
      offset_(offset) {
  if (!buffer_) throw std::bad_alloc();
  madvise(buffer_.get(), kBufferBytes, MADV_HUGEPAGE);
  descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail(errno);
  if (fallocate(descriptor_, 0, offset, bytes) != 0 && (errno == ENOSPC || errno == EDQUOT)) {
    const int code = errno;
    ::close(descriptor_);
    fail(code);
  }
  is_direct_ = fcntl(descriptor_, F_SETFL, O_DIRECT) == 0;
}

DirectWriter::~DirectWriter() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void DirectWriter::fail(int code) const {
  throw std::system_error(code, std::generic_category(), path_.string() + ": cannot write it");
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
    const ssize_t written = pwrite(descriptor_, buffer_.get() + done, count, offset_);
    if (written > 0) {
      done += written;
      offset_ += written;
    } else if (written < 0 && errno == EINVAL && is_direct_) {
      // The last part of a block, or a disk with larger blocks: the cache takes the rest.
      is_direct_ = false;
      if (fcntl(descriptor_, F_SETFL, 0) != 0) fail(errno);
    } else if (written == 0 || errno != EINTR) {
      fail(written == 0 ? ENOSPC : errno);
    }
  }
  filled_ = 0;
}

void DirectWriter::close() {
  flush();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail(errno);
}

}  // namespace echofield::io
