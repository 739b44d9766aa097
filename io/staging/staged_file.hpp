#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "io/staging/output_lock.hpp"
#include "io/staging/temporary.hpp"

namespace echofield::io {

/// Which file an output may take the place of. Whatever may replace some file may replace an empty
/// one, which holds nothing to lose and is what mktemp leaves.
struct Replaces {
  std::string kind;  ///< ends the sentence "it exists and is not ..."
  std::function<bool(const std::filesystem::path&)> is_of_kind;

  static Replaces nothing() { return {}; }
  /// Only for a name that no user would choose.
  static Replaces anything();
  /// A text file, by its first line or the start of that.
  static Replaces starting_with(std::string header, std::string kind);
};

/// Reserves an output's name against other runs. A command takes it on rank 0 before its long work,
/// so that it is refused early, and keeps it until its last write.
class ReservedOutput {
 public:
  /// Makes the folders on the way. Throws InputError if nothing can be written there, if what is
  /// there may not be replaced, or if another run has reserved the name.
  ReservedOutput(const std::filesystem::path& path, const Replaces& replaces);

  /// Without a last slash.
  const std::filesystem::path& path() const { return path_; }
  const OutputLock& lock() const { return lock_; }

 private:
  std::filesystem::path path_;
  OutputLock lock_;
};

/// An output that is written under a hidden name, synced and then renamed, so that a failure leaves
/// what was there before and nothing else.
class StagedFile {
 public:
  /// Reserves the name, as ReservedOutput does.
  StagedFile(const std::filesystem::path& destination, Replaces replaces);

  /// Has `fill` make a file or folder at the path that it is given, and puts that in place. Errors
  /// name the destination, and not the hidden file. If a file that may not be replaced has appeared
  /// meanwhile, both are kept: the result gets a free name, which the InputError gives.
  void write(const std::function<void(const std::filesystem::path&)>& fill);

 private:
  const std::filesystem::path& path() const { return staged_.path(); }
  void commit();

  Replaces replaces_;
  ReservedOutput destination_;
  Temporary staged_;
};

/// Through a StagedFile.
void write_whole(const std::filesystem::path& path, std::string_view bytes, Replaces replaces);

}  // namespace echofield::io
