#include "io/sound/container.hpp"

#include <random>
#include <sstream>

#include "sim/core/error.hpp"
#include "tests/support/catch.hpp"

namespace echofield::io {

TEST_CASE("A damaged sound file is refused, or mended to bytes that it has") {
  using namespace std::string_literals;
  const std::string samples(40, 'x'), guid(12, 'g');
  const std::string whole = GENERATE_COPY(
      "RIFF\0\0\0\0WAVEJUNK\1\0\0\0j\0fmt \2\0\0\0ffdata\x28\0\0\0"s + samples,
      "RF64\0\0\0\0WAVEds64\x10\0\0\0\0\0\0\0\0\0\0\0\x28\0\0\0\0\0\0\0fmt \2\0\0\0ffdata\xff\xff\xff\xff"s +
          samples,
      "riff" + std::string(36, 'g') + "fmt " + guid + "\x18\0\0\0\0\0\0\0data"s + guid +
          "\x40\0\0\0\0\0\0\0"s + samples,
      "ID3\3\0\0\0\0\0\1tFORM\0\0\0\0AIFFSSND\0\0\0\x28"s + samples,
      "caff\0\1\0\0data\0\0\0\0\0\0\0\x28"s + samples, ".snd\0\0\0\x0c\0\0\0\x28"s + samples,
      "OggS\0\4"s + std::string(20, '\0') + "\1\x28" + samples,
      "fLaC\x80\0\0\x22"s + std::string(40, '\0'), "\xff\xfb..Xing\0\0\0\2\0\0\0\x38"s + samples);
  const auto mended = [](const std::string& bytes) {
    std::istringstream file(bytes);
    return mend_sound(file, std::ssize(bytes), "sound");
  };
  REQUIRE_NOTHROW(mended(whole));

  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = whole;
    for (int change = 0; change < round % 4; ++change) {
      const auto value = static_cast<char>(random() % 2 == 0 ? random() : -(random() % 2));
      const std::size_t at = random() % bytes.size(), count = 1 + random() % 8;
      bytes.replace(at, count, count, value);
    }
    if (round % 3 == 0) bytes.resize(random() % bytes.size());
    try {
      if (const auto sound = mended(bytes))
        REQUIRE(
            (0 <= sound->first && sound->first <= sound->end && sound->end <= std::ssize(bytes)));
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

}  // namespace echofield::io
