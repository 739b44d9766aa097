#include <fmt/format.h>

#include <chrono>

#include "io/job/document.hpp"
#include "io/text/numbers.hpp"
#include "workflows/cli/command.hpp"
#include "workflows/datasets/corpus.hpp"

namespace echofield::workflows {
namespace {

void run_mix(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  const Arguments& arguments = call.arguments;
  std::vector<std::string> changes = arguments.texts("set");
  for (const char* key : {"speech", "noise"}) {
    if (!arguments.has(key)) continue;
    changes.push_back(
        fmt::format("mixture.{}={}", key,
                    io::toml_string(std::filesystem::absolute(arguments.text(key)).string())));
  }
  const Mixer mixer = call.ranks.together([&] {
    Mixer made{Job(Job::read(arguments.text("JOB"), changes))};
    made.mixture(0);  // so that a job that cannot work leaves no folder
    return made;
  });
  const std::int64_t count = mixer.job().scene_count();
  call.use_all_cores(count);
  const CorpusWritten written = write_corpus(mixer, arguments.text("output"), call.ranks, stderr);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  call.ranks.on_root([&] {
    print_warnings(written.warnings);
    fmt::print("{}: {}; made {} in {} on {}\n", arguments.text("output"),
               io::counted(count, "mixture"), io::with_commas(written.made),
               io::duration_text(taken.count()), io::counted(call.ranks.size(), "rank"));
  });
}

const Registration mix_command({
    .name = "mix",
    .summary = "Mix speech and noise in random rooms, and write the mixtures with their targets",
    .details = "It makes scene.count mixtures, on every core that it is allowed or on a launcher's "
               "ranks.\n"
               "The same command again finishes an interrupted corpus.",
    .operands = {{"JOB",
                  "a job file whose generator is \"rooms\", or a recipe's name such as whamr"}},
    .options = {{"output,o", "DIR", "the corpus's folder", Times::once},
                {"speech", "DIR", "a folder of dry speech, in place of the job's mixture.speech"},
                {"noise", "DIR", "likewise, of noise"},
                {"set", "KEY=VALUE",
                 "change a setting of the job, as in scene.count=100; repeatable", Times::any}},
    .runs_on = RunsOn::all_ranks,
    .resumes = true,
    .run = run_mix,
});

}  // namespace
}  // namespace echofield::workflows
