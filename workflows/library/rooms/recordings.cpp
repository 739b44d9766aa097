#include "workflows/library/rooms/recordings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/sound/resample.hpp"
#include "io/sound/sound.hpp"
#include "io/text/faults.hpp"

namespace echofield::workflows {

Recordings::Recordings(const std::filesystem::path& folder) : folder_(folder) {
  try {
    folder_ = canonical(folder);
    files_ = io::sound_files(folder_);
  } catch (const std::filesystem::filesystem_error& error) {
    io::fail(error.path1().empty() ? folder : error.path1(), error.code().message());
  }
}

std::string Recordings::name(std::size_t file) const {
  return (files_[file] == folder_ ? folder_.filename() : files_[file].lexically_relative(folder_))
      .string();
}

Recordings::Drawn Recordings::draw(std::int64_t samples, int sample_rate,
                                   const std::vector<std::size_t>& taken, Random& random) const {
  constexpr int kMostSilences = 50, kTriesForOtherFolder = 30;
  // Dither and a quiet room's hiss lie below this, and would be turned up as if they were speech.
  constexpr float kSilence = 1e-4F;
  const auto first_folder = [&](std::size_t file) {
    return *std::filesystem::path(name(file)).begin();
  };
  for (int silences = 0, tries = 0; silences < kMostSilences; ++tries) {
    const auto file = static_cast<std::size_t>(random.below(std::ssize(files_)));
    const auto is_too_alike = [&](std::size_t other) {
      return tries < kTriesForOtherFolder ? first_folder(other) == first_folder(file)
                                          : other == file;
    };
    if (taken.size() < files_.size() && std::ranges::any_of(taken, is_too_alike)) continue;
    auto [sound, start_s] = io::read_excerpt(
        files_[file], static_cast<double>(samples) / sample_rate, random.uniform());
    std::vector<float> heard =
        sound.sample_rate == sample_rate
            ? std::move(sound.channels[0])
            : io::resample(sound.channels[0], sound.sample_rate, sample_rate);
    heard.resize(min<std::size_t>(heard.size(), samples));
    if (std::ranges::any_of(heard, [](float sample) { return std::abs(sample) > kSilence; }))
      return {file, start_s, std::move(heard)};
    ++silences;
  }
  io::fail(folder_.string(), fmt::format("{} excerpts in a row were silent", kMostSilences));
}

void Recordings::check(std::size_t file) const { io::read_excerpt(files_[file], 0.05, 1 - 1e-12); }

std::uint64_t Recordings::fingerprint() const {
  Random hash(0);
  for (const std::filesystem::path& file : files_) {
    for (const unsigned char letter : file.native()) hash = hash.stream(letter);
  }
  return hash.key();
}

}  // namespace echofield::workflows
