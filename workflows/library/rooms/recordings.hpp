#pragma once

#include <filesystem>
#include <vector>

#include "sim/core/random.hpp"

namespace echofield::workflows {

/// The sound files of a folder, from which excerpts are drawn.
class Recordings {
 public:
  /// Lists them, and opens none. Throws InputError.
  explicit Recordings(const std::filesystem::path& folder);

  struct Drawn {
    std::size_t file;
    double start_s;              ///< in the file
    std::vector<float> samples;  ///< the first channel; fewer than asked if the file is shorter
  };
  /// Never silence. It avoids the files in `taken`, and if it can their first folders too, which
  /// are usually speakers. Throws InputError.
  Drawn draw(std::int64_t samples, int sample_rate, const std::vector<std::size_t>& taken,
             Random& random) const;

  std::size_t size() const { return files_.size(); }
  /// Or the one file.
  const std::filesystem::path& folder() const { return folder_; }
  /// Reads the end of a file. Throws InputError.
  void check(std::size_t file) const;
  /// Within the folder.
  std::string name(std::size_t file) const;
  /// Follows from the files' paths, so that a damaged one can be replaced.
  std::uint64_t fingerprint() const;

 private:
  std::filesystem::path folder_;
  std::vector<std::filesystem::path> files_;
};

}  // namespace echofield::workflows
