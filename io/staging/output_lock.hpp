#pragma once

#include <filesystem>
#include <memory>

namespace echofield::io {

/// Keeps other processes from an output, with a lock on a hidden file beside it. The system drops
/// the lock however its holder ends, so one that can be taken marks what a killed run has left. A
/// process may lock one output many times.
class OutputLock {
 public:
  /// Makes the folders on the way, and removes what killed runs have left in the last. Throws
  /// InputError if nothing can be written there, or another run holds the lock.
  explicit OutputLock(const std::filesystem::path& output);

  /// A new hidden name beside the output. If this run is killed, the next removes what has it.
  std::filesystem::path staging_name() const;

 private:
  class Held;
  std::shared_ptr<const Held> held_;
};

}  // namespace echofield::io
