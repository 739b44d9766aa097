#include "io/model/weights.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace echofield::io {
namespace {

/// 64-bit FNV-1a over the values' bit patterns, a word at a time.
std::uint64_t checksum(const std::vector<float>& values) {
  std::uint64_t hash = 0xcbf29ce484222325ULL;
  for (const float value : values) {
    hash = (hash ^ std::bit_cast<std::uint32_t>(value)) * 0x100000001b3ULL;
  }
  return hash;
}

}  // namespace

void write_weights(hdf5::File& file, std::span<const learn::NamedArray> arrays) {
  for (const learn::NamedArray& array : arrays) {
    file.write("weights/" + array.name, array.values, {array.sizes.begin(), array.sizes.end()})
        .set_attribute("checksum", checksum(array.values));
  }
}

learn::NamedArray read_weights(const hdf5::File& file, const learn::Parameter& parameter) {
  const hdf5::Array array = file.array("weights/" + parameter.name);
  if (!std::ranges::equal(array.shape(), parameter.sizes)) {
    array.place().fail("its shape does not fit the network");
  }
  std::vector<float> values = array.read<float>(0, array.rows());
  if (checksum(values) != array.attribute<std::uint64_t>("checksum")) {
    array.place().fail("it is damaged: its values do not match its checksum");
  }
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    array.place().fail("it holds values that are not finite");
  }
  return {parameter.name, parameter.sizes, std::move(values)};
}

}  // namespace echofield::io
