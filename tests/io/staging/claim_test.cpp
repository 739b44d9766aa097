#include "io/staging/claim.hpp"

#include <atomic>

#include "sim/core/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

namespace {

struct ClaimedPlace : test::InputFiles {
  fs::path place = write("place/first.txt", "").parent_path();
  /// As a run on another host leaves it, whose lock cannot be seen from here.
  fs::path foreign = place / ".echofield-claim.0123456789abcdef.00000001.";

  io::Claim claim(const std::string& party = "",
                  std::chrono::milliseconds patience = 1500ms) const {
    return {place, "out", party, patience};
  }
  std::ptrdiff_t files() const { return std::distance(fs::directory_iterator(place), {}); }
};

}  // namespace

TEST_CASE_METHOD(ClaimedPlace, "only claims of one party stand together, and none stays behind") {
  {
    const io::Claim first = claim("job"), second = claim("job");
    CHECK_THROWS_WITH(claim("other"), ContainsSubstring("out: another run is writing"));
    CHECK_THROWS_AS(claim(), InputError);
  }
  {
    const io::Claim alone = claim();
    CHECK_THROWS_AS(claim(), InputError);
    CHECK_THROWS_AS(claim("job"), InputError);
  }
  CHECK(files() == 1);
}

TEST_CASE_METHOD(ClaimedPlace, "another host's claim stands for as long as it is touched") {
  write("place/" + foreign.filename().string(), "");
  std::jthread holder([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms))
      fs::last_write_time(foreign, fs::file_time_type::clock::now());
  });
  CHECK_THROWS_WITH(claim(), ContainsSubstring("another run is writing"));
  holder = {};
  io::Claim::sweep(place);
  CHECK(exists(foreign));
  const io::Claim taken = claim("", 100ms);
  CHECK_FALSE(exists(foreign));
}

TEST_CASE_METHOD(ClaimedPlace, "a holder keeps touching its claim, and notices if it is lost") {
  const io::Claim held = claim("", 150ms);
  held.confirm();
  fs::remove(place / "first.txt");
  const fs::path file = fs::directory_iterator(place)->path();
  fs::last_write_time(file, fs::file_time_type::clock::now() - 1h);
  const auto is_fresh = [&] {
    return fs::file_time_type::clock::now() - last_write_time(file) < 30min;
  };
  for (int tries = 0; tries < 3000 && !is_fresh(); ++tries) std::this_thread::sleep_for(10ms);
  CHECK(is_fresh());
  fs::remove(file);
  CHECK_THROWS_WITH(held.confirm(), ContainsSubstring("took it over"));
}

TEST_CASE_METHOD(ClaimedPlace, "runs that start together never hold a folder at once") {
  std::atomic<int> inside = 0, overlaps = 0, turns = 0;
  {
    std::vector<std::jthread> runs(6);
    for (std::jthread& run : runs) {
      run = std::jthread([&] {
        const io::Claim held = claim("", 10min);
        overlaps += ++inside - 1;
        std::this_thread::sleep_for(5ms);
        --inside;
        ++turns;
      });
    }
  }
  CHECK(overlaps == 0);
  CHECK(turns == 6);
}
