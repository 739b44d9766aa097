#pragma once

#include <filesystem>

namespace echofield::io {

/// The name of a file or folder that is removed when this object goes, or when a signal ends the
/// program. It creates nothing.
class Temporary {
 public:
  explicit Temporary(std::filesystem::path path);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// From now on a signal that would end the program, such as Ctrl-C, first removes every Temporary.
/// Signals that are ignored or handled stay so.
void remove_temporaries_on_signals();
/// For a signal handler that is about to end the program.
void remove_temporaries();

}  // namespace echofield::io
