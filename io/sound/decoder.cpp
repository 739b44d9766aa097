#include "io/sound/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "io/sound/sound.hpp"
#include "io/text/faults.hpp"

namespace echofield::io {
namespace {

/// A pipe's header is seldom right and cannot be gone back to, so all of it is taken first.
std::string drained(const std::filesystem::path& path) {
  constexpr std::size_t kMostBytes = 4 * kMaxSoundSamples;
  std::ifstream pipe(path, std::ios::binary);
  std::string bytes, block(1 << 16, '\0');
  while (pipe) {
    bytes.append(block.data(), pipe.read(block.data(), std::ssize(block)).gcount());
    if (bytes.size() > kMostBytes)
      fail(path, fmt::format("it has more than {} bytes, the limit for a pipe", kMostBytes));
  }
  return bytes;
}

}  // namespace

SoundDecoder::SoundDecoder(const std::filesystem::path& path) {
  std::error_code unknown;
  const std::filesystem::file_status status = std::filesystem::status(path, unknown);
  std::optional<MendedSound> mended;
  if (is_fifo(status)) {
    bytes_ = std::make_unique<std::istringstream>(drained(path));
  } else if (is_regular_file(status)) {
    bytes_ = std::make_unique<std::ifstream>(path, std::ios::binary);
  }
  if (bytes_ && bytes_->seekg(0, std::ios::end)) {
    const std::int64_t size = bytes_->tellg();
    mended = mend_sound(*bytes_, size, path.string());
    if (!mended && is_fifo(status)) mended = {"", 0, size};
  }
  if (mended) mended_ = std::move(*mended);
  handle_.reset(mended ? open_mended() : sf_open(path.c_str(), SFM_READ, &info_));
  if (!handle_) fail(path, fmt::format("cannot read sound: {}", sf_strerror(nullptr)));
}

SNDFILE* SoundDecoder::open_mended() {
  static constexpr auto kSelf = [](void* self) { return static_cast<SoundDecoder*>(self); };
  static SF_VIRTUAL_IO calls{
      [](void* self) { return kSelf(self)->size(); },
      [](sf_count_t offset, int whence, void* self) {
        sf_count_t& position = kSelf(self)->position_;
        const sf_count_t size = kSelf(self)->size();
        const sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position : size;
        return position = from + std::clamp(offset, -from, size - from);
      },
      [](void* to, sf_count_t count, void* self) {
        return kSelf(self)->read(static_cast<char*>(to), count);
      },
      nullptr, [](void* self) { return kSelf(self)->position_; }};
  return sf_open_virtual(&calls, SFM_READ, &info_, this);
}

sf_count_t SoundDecoder::read(char* to, sf_count_t count) {
  const sf_count_t header = std::ssize(mended_.header);
  count = std::clamp<sf_count_t>(count, 0, size() - position_);
  sf_count_t done = 0;
  if (position_ < header) done = static_cast<sf_count_t>(mended_.header.copy(to, count, position_));
  if (done < count) {
    bytes_->seekg(mended_.first + position_ + done - header);
    done += bytes_->read(to + done, count - done).gcount();
  }
  position_ += done;
  return done;
}

}  // namespace echofield::io
