#include "io/dataset/head.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "sim/core/random.hpp"

namespace echofield::io {
namespace {

/// The renderer relies on directions that surround the head, so no damage may pass.
std::uint64_t checksum_of(const sim::Hrtf& hrtf) {
  Random hash(0);
  const auto add = [&](float value) { hash = hash.stream(std::bit_cast<std::uint32_t>(value)); };
  for (const Vec3f& unit : hrtf.directions)
    std::ranges::for_each(std::array{unit.x, unit.y, unit.z}, add);
  std::ranges::for_each(hrtf.delays, add);
  std::ranges::for_each(hrtf.samples, add);
  return hash.key();
}

}  // namespace

void write_hrtf(hdf5::File& index, const sim::Hrtf& hrtf) {
  const std::int64_t count = std::ssize(hrtf.directions);
  std::vector<float> directions;
  for (const Vec3f& unit : hrtf.directions)
    directions.insert(directions.end(), {unit.x, unit.y, unit.z});
  hdf5::Group group = index.create_group("hrtf");
  group.set_attribute("checksum", checksum_of(hrtf));
  group.write("directions", directions, {count, 3});
  group.write("delays", hrtf.delays, {count, hrtf.ears});
  group.write("samples", hrtf.samples, {count, hrtf.ears, hrtf.taps});
}

sim::Hrtf read_hrtf(const hdf5::File& index, int channels) {
  const hdf5::Group group = index.group("hrtf");
  sim::Hrtf hrtf{static_cast<int>(group.array("samples").row_size() / channels),
                 {},
                 group.read<float>("samples"),
                 group.read<float>("delays"),
                 channels};
  const std::vector<float> values = group.read<float>("directions");
  for (std::size_t i = 0; i + 2 < values.size(); i += 3) {
    hrtf.directions.push_back({values[i], values[i + 1], values[i + 2]});
  }
  if (checksum_of(hrtf) != group.attribute<std::uint64_t>("checksum") ||
      hrtf.delays.size() != hrtf.directions.size() * channels ||
      hrtf.samples.size() != hrtf.delays.size() * hrtf.taps) {
    group.place().fail("it is damaged");
  }
  return hrtf;
}

}  // namespace echofield::io
