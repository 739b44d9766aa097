#include "io/dataset/range_writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "io/staging/output_file.hpp"

namespace echofield::io {
namespace {

constexpr std::int64_t kPageBytes = 4096;
/// One huge page, which the kernel pins and hands to the disk in one piece.
constexpr std::size_t kBufferBytes = std::size_t{2} << 20;
/// A direct write waits for the disk, which a shorter one does not repay.
constexpr std::size_t kLeastDirectBytes = 512 << 10;

}  // namespace

RangeWriter::RangeWriter(const std::filesystem::path& path, Amount amount)
    : path_(path), cached_(path, O_WRONLY) {
  if (!cached_.is_open()) fail_to_write(path_);
  if (amount == Amount::little || !direct_.emplace(path, O_WRONLY | O_DIRECT).is_open()) return;
  buffer_.reset(static_cast<std::byte*>(std::aligned_alloc(kBufferBytes, kBufferBytes)));
  if (!buffer_) throw std::bad_alloc();
  madvise(buffer_.get(), kBufferBytes, MADV_HUGEPAGE);
}

void RangeWriter::reserve(std::int64_t offset, std::int64_t bytes) {
  if (fallocate(cached_.get(), 0, offset, bytes) != 0 && (errno == ENOSPC || errno == EDQUOT))
    fail_to_write(path_);
}

void RangeWriter::write(std::int64_t offset, std::span<const std::byte> bytes) {
  if (!buffer_) return write_cached(offset, bytes);
  if (offset != offset_ + static_cast<std::int64_t>(filled_)) {
    flush();
    offset_ = offset;
  }
  if (const std::int64_t into_page = offset_ % kPageBytes; into_page != 0) {
    const std::int64_t count = std::min(kPageBytes - into_page, std::ssize(bytes));
    write_cached(offset_, bytes.first(count));
    offset_ += count;
    bytes = bytes.subspan(count);
  }
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), kBufferBytes - filled_);
    std::memcpy(buffer_.get() + filled_, bytes.data(), count);
    filled_ += count;
    bytes = bytes.subspan(count);
    if (filled_ == kBufferBytes) flush();
  }
}

void RangeWriter::write_cached(std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(cached_.get(), bytes.data(), bytes.size(), offset);
    if (written == 0) errno = ENOSPC;
    if (written <= 0 && errno != EINTR) fail_to_write(path_);
    offset += std::max<ssize_t>(written, 0);
    bytes = bytes.subspan(std::max<ssize_t>(written, 0));
  }
}

void RangeWriter::flush() {
  if (filled_ == 0) return;
  const std::size_t pages = filled_ < kLeastDirectBytes ? 0 : filled_ - filled_ % kPageBytes;
  const ssize_t written =
      pages == 0
          ? 0
          : std::max<ssize_t>(pwrite(direct_.value().get(), buffer_.get(), pages, offset_), 0);
  // The cache takes the last part of a page, and what a disk with larger blocks has refused.
  write_cached(offset_ + written, std::span(buffer_.get(), filled_).subspan(written));
  offset_ += static_cast<std::int64_t>(std::exchange(filled_, 0));
}

void RangeWriter::sync() {
  flush();
  // Some file systems have nothing to sync to, and say so.
  if (fdatasync(cached_.get()) != 0 && errno != EINVAL) fail_to_write(path_);
}

void RangeWriter::close() {
  flush();
  direct_.reset();
  if (::close(cached_.release()) != 0) fail_to_write(path_);
}

}  // namespace echofield::io
