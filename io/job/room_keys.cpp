#include "io/job/room_keys.hpp"

#include <fmt/format.h>

#include "io/job/generators.hpp"

namespace echofield::io {
namespace {

void read_count(Reader& reader, const std::string& key, sim::Range& count, double least) {
  constexpr double kMost = 64;
  reader.range(key, count, {least, kMost});
  if (count.low != std::floor(count.low) || count.high != std::floor(count.high))
    reader.peek(key)->fail(key + " must be a whole number, or a range of two");
}

}  // namespace

sim::RoomSettings read_rooms(Reader& reader) {
  sim::RoomSettings rooms;
  rooms.scenes = reader.whole("scene.count", rooms.scenes, 1, kMaxScenes);
  if (reader.choice("scene.layout", {"box", "apartment"}) == 0) {
    reader.range("scene.length_m", rooms.length_m, {1, 100});
    reader.range("scene.width_m", rooms.width_m, {1, 100});
    reader.range("scene.height_m", rooms.height_m, {1, 30});
    reader.range("scene.scattering", rooms.scattering, {0, 1});
  } else {
    sim::ApartmentSettings& apartments = rooms.apartments.emplace();
    apartments.scattering = rooms.scattering;
    read_building(reader, apartments);
    read_finishes(reader, apartments);
    rooms.scattering = apartments.scattering;
    if (apartments.min_door_width_m > apartments.room_size_m.low)
      reader.peek("scene.layout")->fail("min_door_width_m is more than where room_size_m starts");
  }
  if (reader.peek("scene.t30_s") != nullptr)
    reader.range("scene.t30_s", rooms.t30_s.emplace(), {0.05, 10});
  read_furniture(reader, rooms.furniture);

  reader.number("positions.margin_m", rooms.margin_m, {0.01, 50});
  reader.range("positions.receiver_height_m", rooms.receiver_height_m, {0.01, 30});
  reader.range("positions.yaw_deg", rooms.yaw_deg, {-360, 360});
  reader.range("positions.pitch_deg", rooms.pitch_deg, {-360, 360});
  reader.range("positions.roll_deg", rooms.roll_deg, {-360, 360});
  read_count(reader, "positions.source_count", rooms.sources, 1);
  reader.range("positions.distance_m", rooms.distance_m, {0.1, 100});
  reader.range("positions.azimuth_deg", rooms.azimuth_deg, {-360, 360});
  reader.range("positions.source_height_m", rooms.source_height_m, {0.01, 30});
  read_count(reader, "positions.noise_source_count", rooms.noise_sources, 0);
  return rooms;
}

void read_mixing(Reader& reader, Mixing& mixing) {
  if (reader.peek("mixture") == nullptr) return;
  mixing.speech = reader.path("mixture.speech");
  mixing.noise = reader.path("mixture.noise");
  reader.number("mixture.seconds", mixing.seconds, {0.01, 600});
  reader.range("mixture.talker_db", mixing.talker_db, {-60, 60});
  reader.range("mixture.snr_db", mixing.snr_db, {-60, 100});
  reader.range("mixture.diffuse_share", mixing.diffuse_share, {0, 1});
  reader.range("mixture.level_db", mixing.level_db, {-100, 0});
}

}  // namespace echofield::io
