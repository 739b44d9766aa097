#include "workflows/datasets/import/import.hpp"

#include <fmt/format.h>

#include "io/dataset/condition.hpp"
#include "io/text/numbers.hpp"
#include "workflows/cli/command.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

/// A rank for each few shards' worth of files.
std::int64_t ranks_worth_starting(const Collection& collection) {
  constexpr std::int64_t kFilesEach = 512;
  constexpr std::int64_t kMostRanks = 256;
  std::int64_t files = 0;
  for (const ForeignScene& scene : collection.scenes) {
    std::error_code error;
    for (fs::directory_iterator at(scene.responses, error), end; !error && at != end;
         at.increment(error)) {
      if (++files == kFilesEach * kMostRanks) return kMostRanks;
    }
  }
  return 1 + files / kFilesEach;
}

void report(const ImportPlan& plan, const fs::path& folder, const Imported& made) {
  const io::Dataset dataset(folder);
  if (made.missing + made.unreadable > 0) {
    fmt::print(stderr,
               "warning: {} missing and {} unreadable; their rows have length 0 and undefined "
               "parameters\n",
               io::counted(made.missing, "response"), io::with_commas(made.unreadable));
  }
  fmt::print("{}: {} in {} of {}, {} Hz, {} of waveforms\n", folder.string(),
             io::counted(dataset.row_count(), "response"),
             io::counted(dataset.scene_count(), "scene"), origin_name(plan.origin),
             dataset.settings().response.sample_rate, io::size_text(dataset.bytes()));
  if (made.rows == 0) fmt::print("all were there already\n");
}

void run_import(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Ranks& ranks = call.ranks;
  const fs::path folder = arguments.text("output");
  std::optional<fs::path> meshes;
  if (arguments.has("meshes")) meshes = arguments.text("meshes");
  const Collection collection =
      ranks.together([&] { return find_collection(arguments.text("FOLDER"), meshes); });
  call.use_all_cores(ranks.size() > 1 ? 1 : ranks_worth_starting(collection));

  const ImportPlan plan =
      plan_import(collection, arguments.has("ambisonic") ? Channels::all : Channels::first, ranks);
  ranks.on_root([&] { print_warnings(plan.warnings); });
  const Imported made = import_dataset(plan, folder, ranks, stderr);
  ranks.on_root([&] { report(plan, folder, made); });
}

const Registration import_command({
    .name = "import",
    .summary = "Turn a folder of MRAS or SoundSpaces responses into a dataset",
    .details =
        "It tells the two apart, and measures each response as analyze does. The same command\n"
        "again finishes an interrupted dataset.",
    .operands = {{"FOLDER", "a scene, or a folder of scenes"}},
    .options = {{"output,o", "DIR", "the dataset's folder", Times::once},
                {"meshes", "FOLDER", "Replica's folder, which holds SCENE/mesh.ply"},
                {"ambisonic", "", "keep every channel, and not only the pressure"}},
    .runs_on = RunsOn::all_ranks,
    .began_here = io::was_begun_by_this_solver,
    .run = run_import,
});

}  // namespace
}  // namespace echofield::workflows
