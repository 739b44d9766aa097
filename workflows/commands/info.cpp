#include <fmt/core.h>

#include "io/dataset/dataset.hpp"
#include "workflows/program/command.hpp"
#include "workflows/simulate/report.hpp"

namespace echofield::workflows {
namespace {

void run(const Call& call) {
  const io::Dataset dataset(call.arguments.text("DIR"));
  fmt::print("{}", call.arguments.has("job") ? dataset.provenance().job : describe(dataset));
}

const Registration registration({
    .name = "info",
    .summary = "Describe a dataset, and check that all its shards are there",
    .operands = {{"DIR", "a dataset's folder"}},
    .options = {{"job", "", "print only the job that made it, with every setting as used"}},
    .run = run,
});

}  // namespace
}  // namespace echofield::workflows
