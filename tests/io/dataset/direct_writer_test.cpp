#include "io/dataset/direct_writer.hpp"

#include <random>
#include <sstream>

#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;

TEST_CASE("direct writes of any size fill their run, and nothing else") {
  const std::size_t size = GENERATE(1, 4096, 4097, 2 << 20, (4 << 20) + 12345);
  std::mt19937 random(size);
  std::string payload(size, '\0');
  for (char& byte : payload) byte = static_cast<char>(random());
  const std::string before(io::DirectWriter::kAlignment, 'b');
  const test::InputFiles scratch;
  const auto path = scratch.write("file", before + std::string(size, '\0') + "after");

  io::DirectWriter writer(path, std::ssize(before), std::ssize(payload));
  for (std::span left = std::as_bytes(std::span(payload)); !left.empty();) {
    const std::size_t count = std::min<std::size_t>(left.size(), random() % 3000000);
    writer.append(left.first(count));
    left = left.subspan(count);
  }
  writer.close();

  std::ostringstream found;
  found << std::ifstream(path, std::ios::binary).rdbuf();
  CHECK((found.str() == before + payload + "after"));
}
