#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>

namespace echofield::io {

/// A sound file as its decoder should see it: a header that is right, and then some of the file.
struct MendedSound {
  std::string header;
  std::int64_t first, end;  ///< bytes of the file
};

/// Follows the structure of a file of `size` bytes to its samples. libsndfile cannot be left to do
/// so: it reads a file that is cut off as far as it goes, and finds no samples in many that were
/// written to a pipe. Returns nothing if the file needs no mending or is of a kind not known here.
/// Throws InputError if it is cut off.
std::optional<MendedSound> mend_sound(std::istream& file, std::int64_t size,
                                      const std::string& name);

}  // namespace echofield::io
