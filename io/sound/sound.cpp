#include "io/sound/sound.hpp"

#include <fmt/format.h>
#include <sndfile.h>

#include <cmath>
#include <memory>

#include "io/sound/decoder.hpp"
#include "io/text/faults.hpp"

namespace echofield::io {

Sound read_sound(const std::filesystem::path& path) {
  const std::string name = path.string();
  const SoundDecoder file(path);
  const SF_INFO& info = file.info();

  const bool length_known = info.seekable != 0 && info.frames != SF_COUNT_MAX;
  const auto check_length = [&](sf_count_t frames) {
    if (frames > kMaxSoundSamples / info.channels) {
      fail(name, fmt::format("it has more than {} samples over all channels, the limit",
                             kMaxSoundSamples));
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
          fail(name,
               fmt::format("sample {} of channel {} is not a finite number", frames + i, channel));
        }
        sound.channels[channel].push_back(sample);
      }
    }
    frames += count;
  }
  // An MP3 file's length is an estimate.
  const bool length_exact = length_known && (info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG;
  if (sf_error(file.get()) != SF_ERR_NO_ERROR || (length_exact && frames < info.frames))
    fail(name, fmt::format("the file is cut off or damaged at sample {}", frames));
  if (frames == 0) fail(name, "the file holds no samples");
  return sound;
}

void write_wav(const std::filesystem::path& path, std::span<const float> samples, int channels,
               int sample_rate) {
  SF_INFO info{0, sample_rate, channels, SF_FORMAT_WAV | SF_FORMAT_FLOAT, 0, 0};
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file(sf_open(path.c_str(), SFM_WRITE, &info),
                                                     sf_close);
  const auto check = [&](bool done) {
    if (!done)
      throw std::runtime_error(
          fmt::format("{}: cannot write sound: {}", path.string(), sf_strerror(file.get())));
  };
  check(file != nullptr);
  sf_command(file.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);  // it would hold the time
  const std::size_t length = samples.size() / channels;
  std::vector<float> frames(samples.size());
  for (std::size_t i = 0; i < frames.size(); ++i)
    frames[i] = samples[i % channels * length + i / channels];
  check(sf_write_float(file.get(), frames.data(), std::ssize(frames)) == std::ssize(frames));
  check(sf_close(file.release()) == 0);
}

}  // namespace echofield::io
