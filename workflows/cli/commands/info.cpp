#include <fmt/format.h>

#include "io/dataset/dataset.hpp"
#include "io/materials/materials.hpp"
#include "workflows/cli/command.hpp"
#include "workflows/datasets/report.hpp"

namespace echofield::workflows {
namespace {

void run_info(const Call& call) {
  const io::Dataset dataset(call.arguments.text("DIR"));
  const bool is_checked = dataset.check_if_small();
  if (call.arguments.has("materials")) {
    const sim::Scene scene = dataset.scene(0);
    return fmt::print("{}", io::materials_csv(scene.mesh.surfaces, scene.materials));
  }
  fmt::print("{}", call.arguments.has("job") ? dataset.provenance().job : describe(dataset));
  if (!is_checked && dataset.store() != io::Store::parameters) {
    fmt::print(stderr, "note: its {} were not read; `echofield verify` checks them\n",
               io::store_name(dataset.store()));
  }
}

const Registration info_command({
    .name = "info",
    .summary = "Describe a dataset, and check its shards",
    .operands = {{"DIR", "a dataset's folder"}},
    .options = {{"job", "", "print only the job that made it, with every setting as used"},
                {"materials", "", "print only its first scene's materials, as fitted, as a table"}},
    .run = run_info,
});

}  // namespace
}  // namespace echofield::workflows
