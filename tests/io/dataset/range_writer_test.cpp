#include "io/dataset/range_writer.hpp"

#include <random>
#include <sstream>

#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;
using Amount = io::RangeWriter::Amount;

TEST_CASE("two writers that take turns at random fill their ranges, and nothing else") {
  const std::size_t size = GENERATE(1, 4096, 4097, 2 << 20, (6 << 20) + 12345);
  const std::size_t start = GENERATE(4096, 5000);
  const Amount amount = GENERATE(Amount::little, Amount::much);
  std::mt19937 random(size + start);
  std::string payload(size, '\0');
  for (char& byte : payload) byte = static_cast<char>(random());
  const std::string before(start, 'b');
  const test::InputFiles scratch;
  const auto path = scratch.write("file", before + std::string(size, '\0') + "after");

  io::RangeWriter writers[] = {{path, amount}, {path, amount}};
  for (std::size_t done = 0; done < size;) {
    const std::size_t count = std::min<std::size_t>(size - done, random() % (4 << random() % 21));
    writers[random() % 2].write(static_cast<std::int64_t>(start + done),
                                std::as_bytes(std::span(payload)).subspan(done, count));
    done += count;
  }
  for (io::RangeWriter& writer : writers) writer.close();

  std::ostringstream found;
  found << std::ifstream(path, std::ios::binary).rdbuf();
  CHECK((found.str() == before + payload + "after"));
}
