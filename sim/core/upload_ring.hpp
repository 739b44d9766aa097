#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

namespace echofield::device {

/// Lets uploads return before the device has read them. Their bytes wait in pinned memory, whose
/// parts are filled in turn, so the host waits only when it is a whole ring ahead of the device.
///
/// `Stream` has `copy(to, from, bytes)`, which may read at any later time; `mark(part)`; and
/// `await(part)`, which returns when the copies before that part's last mark, if any, are done.
template <class Stream>
class UploadRing {
 public:
  static constexpr int kParts = 8;

  UploadRing(Stream& stream, std::span<char> pinned)
      : stream_(stream), pinned_(pinned.data()), part_bytes_(pinned.size() / kParts) {}

  void upload(void* to_device, const void* from_host, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes;) {
      if (used_ == part_bytes_) turn();
      const std::size_t piece = std::min(bytes - done, part_bytes_ - used_);
      char* const staged = pinned_ + part_ * part_bytes_ + used_;
      std::memcpy(staged, static_cast<const char*>(from_host) + done, piece);
      stream_.copy(static_cast<char*>(to_device) + done, staged, piece);
      done += piece;
      used_ += piece;
    }
  }

 private:
  void turn() {
    const int next = (part_ + 1) % kParts;
    stream_.mark(part_);
    stream_.await(next);
    part_ = next;
    used_ = 0;
  }

  Stream& stream_;
  char* pinned_;
  std::size_t part_bytes_;
  int part_ = 0;
  std::size_t used_ = 0;
};

}  // namespace echofield::device
