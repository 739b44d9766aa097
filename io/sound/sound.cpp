#include "io/sound/sound.hpp"

#include <fmt/core.h>
#include <sndfile.h>

#include <cmath>
#include <memory>

#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

/// libsndfile reads a cut-off WAV or AIFF file as far as it goes, so compare with the length that
/// the header states for the chunk of samples.
void refuse_cut_off(SNDFILE* file, const std::filesystem::path& path) {
  // Programs that write to a pipe cannot know the length, and state one of about 2 or 4 GB.
  constexpr unsigned kUnknownLength = 0x7f000000;
  for (const SF_CHUNK_INFO& wanted :
       {SF_CHUNK_INFO{"data", 4, 0, nullptr}, SF_CHUNK_INFO{"SSND", 4, 0, nullptr}}) {
    const SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file, &wanted);
    SF_CHUNK_INFO chunk{};
    if (found == nullptr || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR) continue;
    std::error_code not_a_file;
    const auto bytes = std::filesystem::file_size(path, not_a_file);
    if (!not_a_file && chunk.datalen < kUnknownLength && chunk.datalen > bytes) {
      throw InputError(fmt::format(
          "{}: the file is cut off: its header promises {} bytes of sound, and it ends at byte {}",
          path.string(), chunk.datalen, bytes));
    }
  }
}

}  // namespace

Sound read_sound(const std::filesystem::path& path) {
  const std::string name = path.string();
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, decltype(&sf_close)> file(sf_open(name.c_str(), SFM_READ, &info),
                                                           sf_close);
  if (!file) throw InputError(fmt::format("{}: cannot read sound: {}", name, sf_strerror(nullptr)));
  refuse_cut_off(file.get(), path);

  const bool length_known = info.seekable != 0 && info.frames != SF_COUNT_MAX;
  const auto check_length = [&](sf_count_t frames) {
    if (frames > kMaxSoundSamples / info.channels) {
      throw InputError(fmt::format("{}: it has more than {} samples over all channels, the limit",
                                   name, kMaxSoundSamples));
    }
  };
  if (length_known) check_length(info.frames);

  Sound sound{info.samplerate, std::vector<std::vector<float>>(info.channels)};
  constexpr sf_count_t kBlockFrames = 4096;
  std::vector<float> block(kBlockFrames * info.channels);
  sf_count_t frames = 0;
  while (const sf_count_t count = sf_readf_float(file.get(), block.data(), kBlockFrames)) {
    check_length(frames + count);
    for (int channel = 0; channel < info.channels; ++channel) {
      for (sf_count_t i = 0; i < count; ++i) {
        const float sample = block[i * info.channels + channel];
        if (!std::isfinite(sample)) {
          throw InputError(fmt::format("{}: sample {} of channel {} is not a finite number", name,
                                       frames + i, channel));
        }
        sound.channels[channel].push_back(sample);
      }
    }
    frames += count;
  }
  // An MP3 file's length is an estimate.
  const bool length_exact = length_known && (info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG;
  if (sf_error(file.get()) != SF_ERR_NO_ERROR || (length_exact && frames < info.frames)) {
    throw InputError(fmt::format("{}: the file is cut off or damaged at sample {}", name, frames));
  }
  if (frames == 0) throw InputError(fmt::format("{}: the file holds no samples", name));
  return sound;
}

}  // namespace echofield::io
