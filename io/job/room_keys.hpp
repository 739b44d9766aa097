#pragma once

#include "io/job/job_file.hpp"
#include "io/job/reader.hpp"

namespace echofield::io {

/// The keys of the generator "rooms".
sim::RoomSettings read_rooms(Reader& reader);
/// The section [mixture].
void read_mixing(Reader& reader, Mixing& mixing);

}  // namespace echofield::io
