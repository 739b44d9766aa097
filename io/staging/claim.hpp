#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <thread>

#include "io/staging/descriptor.hpp"
#include "io/staging/temporary.hpp"

namespace echofield::io {

/// Keeps other runs out of a folder, on any host, with a hidden file in it. It needs no lock that
/// hosts share, which NFS does not give a folder and Lustre may not give at all: the holder touches
/// its file while it lives. A lock only tells sooner that a holder on the same host has died.
class Claim {
 public:
  /// A file that has not been touched for this long was left by a run that was killed.
  static constexpr std::chrono::milliseconds kPatience = std::chrono::seconds(30);

  /// Claims of the same `party` stand together, unless it is empty. Throws InputError, naming
  /// `shown`, if another run holds the folder.
  Claim(const std::filesystem::path& folder, const std::filesystem::path& shown,
        const std::string& party, std::chrono::milliseconds patience = kPatience);

  /// Throws InputError if this run stood still for so long that another took the folder.
  void confirm() const;
  /// Removes the claims of runs that are known to have died, without waiting.
  static void sweep(const std::filesystem::path& folder);

 private:
  std::filesystem::path shown_;
  std::optional<Descriptor> file_;
  std::optional<Temporary> name_;  ///< after the file, so that it is removed while it is locked
  std::jthread toucher_;
};

}  // namespace echofield::io
