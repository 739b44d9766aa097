#include "workflows/runtime/progress.hpp"

#include "io/text/numbers.hpp"
#include "tests/support/catch.hpp"

using namespace echofield::workflows;

TEST_CASE("progress gives the rate and the time left of this run alone") {
  CHECK(Progress("responses", 4800, nullptr).line(1200, 2) ==
        "1,200 of 4,800 responses (25%), 600 a second, 6.0 s left");
  const Progress resumed("responses", 4'000'000, nullptr, 1'000'000);
  CHECK(resumed.line(1'000'000, 5) == "1,000,000 of 4,000,000 responses (25%)");
  CHECK(resumed.line(1'004'000, 10) ==
        "1,004,000 of 4,000,000 responses (25%), 400 a second, 2 h 04 min left");
}

TEST_CASE("work that ends by the clock shows the nearer end") {
  const Progress progress("steps", 100'000, nullptr);
  CHECK(progress.line(100, 10, 90) == "100 of 100,000 steps (0%), 10 a second, 1 min 30 s left");
  CHECK(progress.line(99'990, 9999, 90).ends_with(", 1.0 s left"));
  CHECK(progress.line(100, 10, -2).ends_with(", 0.0 s left"));
}

TEST_CASE("figures round into the next unit") {
  CHECK(io::duration_text(59.7) == "1 min 00 s");
  CHECK(io::size_text(999'900) == "1.0 MB");
  CHECK(io::size_text(282'528'000) == "283 MB");
  CHECK(io::with_commas(-123456) == "-123,456");
}
