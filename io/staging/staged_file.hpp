#pragma once

#include <filesystem>

namespace echofield::io {

/// A file that is written under another name and then renamed, so that a failure leaves what was
/// there before.
class StagedFile {
 public:
  /// Makes the folders on the way. Throws InputError if nothing can be written there.
  explicit StagedFile(std::filesystem::path destination);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  /// Where to write.
  const std::filesystem::path& path() const { return staged_; }
  void commit();

 private:
  std::filesystem::path destination_;
  std::filesystem::path staged_;
};

}  // namespace echofield::io
