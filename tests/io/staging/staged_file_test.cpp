#include "io/staging/staged_file.hpp"

#include <fstream>
#include <set>

#include "io/pictures/page.hpp"
#include "io/staging/output_file.hpp"
#include "sim/core/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;
using io::Replaces;
namespace fs = std::filesystem;

namespace {

std::string content_of(const fs::path& path) {
  std::string bytes(file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

std::set<std::string> names_beside(const fs::path& path) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(path.parent_path()))
    names.insert(entry.path().filename());
  return names;
}

}  // namespace

TEST_CASE("an output replaces its own kind and nothing else", "[staging]") {
  const test::InputFiles scratch;
  const fs::path path = scratch / "table.csv";
  const Replaces table = Replaces::starting_with("step,loss\n", "a table of losses");
  io::write_whole(path, "step,loss\n1,2\n", table);
  io::write_whole(path, "step,loss\n3,4\n", table);
  CHECK_THROWS_AS(io::write_whole(path, "other", Replaces::nothing()), InputError);
  CHECK(content_of(path) == "step,loss\n3,4\n");

  std::ofstream(path) << "mine";
  CHECK_THROWS_WITH(io::ReservedOutput(path, table), ContainsSubstring("is not a table of losses"));
  fs::create_symlink("nowhere", scratch / "link");
  CHECK_THROWS_AS(io::ReservedOutput(scratch / "link", table), InputError);
  CHECK(names_beside(path) == std::set<std::string>{"link", "table.csv"});
}

TEST_CASE("a file that takes an output's name meanwhile is kept, and so is the output",
          "[staging]") {
  const test::InputFiles scratch;
  const fs::path path = scratch / "out.csv";
  const auto race = [&](const fs::path& staged) {
    std::ofstream(staged) << "ours";
    std::ofstream(path) << "theirs";
  };
  CHECK_THROWS_WITH(io::StagedFile(path, Replaces::nothing()).write(race),
                    Catch::Matchers::EndsWith("out-2.csv"));
  CHECK(content_of(path) == "theirs");
  CHECK(content_of(scratch / "out-2.csv") == "ours");
}

TEST_CASE("a failed write names the output and leaves nothing", "[staging]") {
  const test::InputFiles scratch;
  const fs::path path = scratch / "folder";
  const auto fill_disk = [](const fs::path& staged) {
    fs::create_directory(staged);
    fs::create_symlink("/dev/full", staged / "a.txt");
    io::OutputFile file(staged / "a.txt");
    for (int i = 0; i < 10'000; ++i) file.print("{}\n", i);
    file.close();
  };
  CHECK_THROWS_WITH(
      io::StagedFile(path, Replaces::nothing()).write(fill_disk),
      Catch::Matchers::StartsWith((path / "a.txt").string() + ": cannot write it: No space"));
  CHECK(names_beside(path).empty());
}

TEST_CASE("a staged file that has no lock is removed once it is old", "[staging]") {
  const test::InputFiles scratch;
  const fs::path old = scratch.write(".echofield-0badf00d.partial", "old");
  scratch.write(".echofield-0badcafe.partial", "new");
  last_write_time(old, last_write_time(old) - std::chrono::hours(25));
  io::write_whole(scratch / "out", "", Replaces::nothing());
  CHECK(names_beside(old) == std::set<std::string>{".echofield-0badcafe.partial", "out"});
}

TEST_CASE("a picture replaces only one that is as the program drew it", "[staging]") {
  const test::InputFiles scratch;
  const fs::path path = scratch / GENERATE("a.png", "a.pdf", "a.svg");
  io::Page(path, 20, 20).save();
  const std::string first = content_of(path);
  io::Page(path, 30, 30).save();
  std::string edited = content_of(path);
  CHECK(edited != first);

  edited[edited.size() / 2] ^= 1;
  std::ofstream(path, std::ios::binary) << edited;
  CHECK_THROWS_AS(io::Page(path, 20, 20).save(), InputError);
  CHECK(content_of(path) == edited);
}
