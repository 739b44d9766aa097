#include <fmt/format.h>

#include "io/dataset/version.hpp"
#include "io/text/numbers.hpp"
#include "workflows/cli/command.hpp"
#include "workflows/runtime/cores.hpp"
#include "workflows/runtime/worker.hpp"

namespace echofield::workflows {
namespace {

void run_devices(const Call& /*call*/) {
  fmt::print("cpu: {}\n", io::counted(allowed_cores(), "core"));
  fmt::print("solver: {}\n", io::program_solver());
  const GpuSurvey survey = survey_gpus();
  for (const Gpu& gpu : survey.gpus) fmt::print("{} {}: {}\n", survey.kind, gpu.ordinal, gpu.name);
  if (!survey.gpus.empty()) return;
  fmt::print("cuda {}: {}; {}\n", survey.is_passed_over ? "unusable" : "absent", survey.cause,
             survey.remedy);
}

const Registration devices_command({
    .name = "devices",
    .summary = "List the cores and GPUs that can be used here, or say why no GPU can",
    .run = run_devices,
});

}  // namespace
}  // namespace echofield::workflows
