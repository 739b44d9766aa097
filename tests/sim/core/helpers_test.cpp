#include "sim/core/helpers.hpp"

#include <latch>
#include <numeric>
#include <stdexcept>

#include "tests/support/catch.hpp"

using namespace echofield;

TEST_CASE("helpers give every result in order, also to work that they began") {
  Helpers helpers(GENERATE(0, 1, 5));
  std::vector<std::size_t> expected(GENERATE(0, 1, 1000)), inner;
  std::iota(expected.begin(), expected.end(), 0);
  const auto numbers = [&] {
    return helpers.collect(expected.size(), [](std::size_t i) { return i; });
  };
  std::future<void> begun = helpers.start([&] { inner = numbers(); });
  CHECK(numbers() == expected);
  begun.get();
  CHECK(inner == expected);
}

TEST_CASE("helpers work at once, and pass on the error of the first item that has one") {
  Helpers helpers(3);
  std::latch all_begun(4);
  const auto work = [&](std::size_t item) {
    if (item < 4) all_begun.arrive_and_wait();
    if (item > 0) throw std::runtime_error(std::to_string(item));
  };
  CHECK_THROWS_WITH(helpers.share(100, work), "1");
}
