#include "io/staging/checksums.hpp"

#include <fstream>

#include "io/hdf5/hdf5.hpp"
#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;
using io::Integrity;

TEST_CASE("checksums show any flipped bit, and any change of length") {
  const test::InputFiles scratch;
  const std::filesystem::path path = scratch / "sealed.h5";
  io::hdf5::File file = io::hdf5::File::create(path, {}, io::kChecksumBlockBytes);
  const std::vector<float> values(3000, 0.5F);
  const io::Payload payload{file.write("values", values).file_offset(), 12000};
  file.close();
  io::write_checksums(path, payload);
  REQUIRE(io::verify_checksums(path) == Integrity::intact);
  CHECK(io::verify_checksums(path, 11999) == Integrity::intact_but_for_payload);
  CHECK(io::hdf5::File::open(path).read<float>("values") == values);

  const auto size = static_cast<std::int64_t>(file_size(path));
  const auto flip = [&](std::int64_t place) {
    std::fstream bytes(path, std::ios::in | std::ios::out | std::ios::binary);
    const int byte = bytes.seekg(place).get();
    bytes.seekp(place).put(static_cast<char>(byte ^ (1 << place % 8)));
  };
  Random random(1);
  int missed = 0;
  for (std::int64_t trial = 0; trial < 300; ++trial) {
    const std::int64_t place = trial < 100 ? trial : random.below(size);
    flip(place);
    missed += io::verify_checksums(path) != Integrity::broken || !io::has_checksum_block(path);
    flip(place);
  }
  CHECK(missed == 0);
  for (const std::int64_t length : {size + 1, size - 1, std::int64_t{100}, std::int64_t{0}}) {
    resize_file(path, length);
    CHECK(io::verify_checksums(path) == Integrity::broken);
  }
}
