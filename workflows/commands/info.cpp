#include <fmt/core.h>

#include "io/dataset/dataset.hpp"
#include "io/materials/materials.hpp"
#include "workflows/program/command.hpp"
#include "workflows/simulate/report.hpp"

namespace echofield::workflows {
namespace {

void run_info(const Call& call) {
  const io::Dataset dataset(call.arguments.text("DIR"));
  if (call.arguments.has("materials")) {
    const sim::Scene scene = dataset.scene(0);
    return fmt::print("{}", io::materials_csv(scene.mesh.surfaces, scene.materials));
  }
  fmt::print("{}", call.arguments.has("job") ? dataset.provenance().job : describe(dataset));
}

const Registration info_command({
    .name = "info",
    .summary = "Describe a dataset, and check that all its shards are there",
    .operands = {{"DIR", "a dataset's folder"}},
    .options = {{"job", "", "print only the job that made it, with every setting as used"},
                {"materials", "", "print only its first scene's materials, as fitted, as a table"}},
    .run = run_info,
});

}  // namespace
}  // namespace echofield::workflows
