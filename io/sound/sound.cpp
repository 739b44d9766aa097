#include "io/sound/sound.hpp"

#include <fmt/format.h>
#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "io/sound/decoder.hpp"
#include "io/text/faults.hpp"
#include "io/text/text.hpp"

namespace echofield::io {
namespace {

bool has_length(const SF_INFO& info) { return info.seekable != 0 && info.frames != SF_COUNT_MAX; }

/// From where the decoder stands, which is at the frame `first`.
Sound read_frames(const SoundDecoder& file, const std::string& name, sf_count_t first,
                  sf_count_t most) {
  const SF_INFO& info = file.info();
  const bool length_known = has_length(info);
  const sf_count_t expected = std::min(info.frames - first, most);
  const auto check_length = [&](sf_count_t frames) {
    if (frames > kMaxSoundSamples / info.channels) {
      fail(name, fmt::format("it has more than {} samples over all channels, the limit",
                             kMaxSoundSamples));
    }
  };
  if (length_known) check_length(expected);

  Sound sound{info.samplerate, std::vector<std::vector<float>>(info.channels)};
  constexpr sf_count_t kBlockFrames = 4096;
  std::vector<float> block(kBlockFrames * info.channels);
  sf_count_t frames = 0;
  while (const sf_count_t count =
             sf_readf_float(file.get(), block.data(), std::min(kBlockFrames, most - frames))) {
    check_length(frames + count);
    for (int channel = 0; channel < info.channels; ++channel) {
      for (sf_count_t i = 0; i < count; ++i) {
        const float sample = block[i * info.channels + channel];
        if (!std::isfinite(sample)) {
          fail(name, fmt::format("sample {} of channel {} is not a finite number",
                                 first + frames + i, channel));
        }
        sound.channels[channel].push_back(sample);
      }
    }
    frames += count;
  }
  // An MP3 file's length is an estimate.
  const bool length_exact = length_known && (info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG;
  if (sf_error(file.get()) != SF_ERR_NO_ERROR || (length_exact && frames < expected))
    fail(name, fmt::format("the file is cut off or damaged at sample {}", first + frames));
  if (frames == 0) fail(name, "the file holds no samples");
  return sound;
}

}  // namespace

Sound read_sound(const std::filesystem::path& path) {
  return read_frames(SoundDecoder(path), path.string(), 0, SF_COUNT_MAX);
}

Excerpt read_excerpt(const std::filesystem::path& path, double seconds, double place) {
  const SoundDecoder file(path);
  const SF_INFO& info = file.info();
  const auto wanted = static_cast<sf_count_t>(std::ceil(seconds * info.samplerate));
  const sf_count_t spare = has_length(info) ? std::max<sf_count_t>(info.frames - wanted, 0) : 0;
  const auto first = static_cast<sf_count_t>(place * static_cast<double>(spare + 1));
  if (first > 0 && sf_seek(file.get(), first, SEEK_SET) != first)
    fail(path.string(), fmt::format("the file is cut off or damaged before sample {}", first));
  return {read_frames(file, path.string(), first, wanted),
          static_cast<double>(first) / info.samplerate};
}

std::vector<std::filesystem::path> sound_files(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {path};
  std::vector<fs::path> files;
  // Corpora are often put together from links.
  for (fs::recursive_directory_iterator
           entry(path, fs::directory_options::follow_directory_symlink),
       end;
       entry != end; ++entry) {
    constexpr int kDeepest = 16;
    const std::string kind = lower_case(entry->path().extension().string());
    if (entry.depth() > kDeepest)
      fail(entry->path().string(),
           "the folders are nested too deeply; does a link lead back to its parent?");
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((kind == ".wav" || kind == ".flac" || kind == ".ogg") && !entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
  if (files.empty()) fail(path.string(), "it holds no .wav, .flac or .ogg file");
  std::ranges::sort(files);
  return files;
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
