#pragma once

#include <sndfile.h>

#include <filesystem>
#include <memory>

#include "io/sound/container.hpp"

namespace echofield::io {

/// libsndfile's handle on a file or pipe that has passed `mend_sound`.
class SoundDecoder {
 public:
  /// Throws InputError.
  explicit SoundDecoder(const std::filesystem::path& path);
  SoundDecoder(const SoundDecoder&) = delete;
  SoundDecoder& operator=(const SoundDecoder&) = delete;

  SNDFILE* get() const { return handle_.get(); }
  const SF_INFO& info() const { return info_; }

 private:
  SNDFILE* open_mended();
  sf_count_t size() const { return std::ssize(mended_.header) + mended_.end - mended_.first; }
  sf_count_t read(char* to, sf_count_t count);

  std::unique_ptr<std::istream> bytes_;
  MendedSound mended_{};
  sf_count_t position_ = 0;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, decltype(&sf_close)> handle_{nullptr, sf_close};
};

}  // namespace echofield::io
