#include "workflows/datasets/verify.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/dataset/layout.hpp"
#include "io/text/numbers.hpp"
#include "sim/core/error.hpp"
#include "workflows/cli/command.hpp"

namespace echofield::workflows {
namespace {

void run_verify(const Call& call) {
  using enum io::Condition;
  std::filesystem::path folder = call.arguments.text("DIR");
  if (folder.filename() == io::kIndexName)
    folder = folder.has_parent_path() ? folder.parent_path() : ".";
  const std::vector<Verdict> verdicts =
      verify_dataset(folder, call.ranks, call.ranks.is_root() ? stderr : nullptr);
  const auto count = [&](io::Condition condition) {
    return std::ranges::count(verdicts, condition, &Verdict::condition);
  };
  call.ranks.on_root([&] {
    for (const auto& [file, condition] : verdicts) {
      if (condition == missing || condition == damaged)
        fmt::print("{}: {}\n", (folder / file).string(),
                   condition == missing ? "missing" : "damaged");
    }
    if (count(missing) + count(damaged) > 0) {
      throw InputError(fmt::format(
          "{}: of its {}, {} missing and {} damaged; the same `echofield simulate` or `import` "
          "makes "
          "only those",
          folder.string(), io::counted(std::ssize(verdicts), "file"), count(missing),
          count(damaged)));
    }
    fmt::print("{}: whole, with {}\n", folder.string(),
               io::counted(std::ssize(verdicts) - 1, "shard"));
    if (count(unchecked) > 0)
      fmt::print("{} from before checksums could only be opened\n",
                 io::counted(count(unchecked), "file"));
  });
}

const Registration verify_command({
    .name = "verify",
    .summary = "Check every file of a dataset against its checksum",
    .details = "It names what is missing or damaged, and changes nothing. Ranks share the reading.",
    .operands = {{"DIR", "a dataset's folder, finished or not"}},
    .runs_on = RunsOn::all_ranks,
    .run = run_verify,
});

}  // namespace
}  // namespace echofield::workflows
