
#include "tests/support/catch.hpp"
#include "workflows/library/simulate/trace_warnings.hpp"

using namespace echofield;

TEST_CASE("a hole warns, and rays lost to rounding do not") {
  const auto warns = [](std::int64_t rays, std::int64_t leaked, double share) {
    return !workflows::trace_warnings({1, rays, leaked, share}).empty();
  };
  CHECK_FALSE(warns(20'000, 2, 1e-4));
  CHECK_FALSE(warns(4'000'000'000, 300, 1e-4));
  CHECK(warns(20'000, 40, 1e-3));
  CHECK(warns(4'000'000'000, 300, 0.02));
}
