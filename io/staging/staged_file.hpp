#pragma once

#include <filesystem>
#include <string_view>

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
  /// Makes that a folder, in place of a file.
  const std::filesystem::path& make_folder();
  void commit();

 private:
  std::filesystem::path destination_;
  std::filesystem::path staged_;
};

/// The path without a last slash. Throws InputError if anything has that name.
std::filesystem::path free_name(const std::filesystem::path& path);

/// Through a StagedFile.
void write_whole(const std::filesystem::path& path, std::string_view bytes);

}  // namespace echofield::io
