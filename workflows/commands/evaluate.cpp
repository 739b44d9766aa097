#include <fmt/core.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/model/model_file.hpp"
#include "workflows/heatmap/evaluation.hpp"
#include "workflows/heatmap/examples.hpp"
#include "workflows/program/command.hpp"
#include "workflows/ranks/progress.hpp"

namespace echofield::workflows {
namespace {

/// As in the paper's Table 1.
constexpr std::array kColumns{learn::kC50, learn::kT30, learn::kDrr, learn::kEdt};

const char* unit_of(int quantity) { return learn::kQuantities[quantity].is_time ? "%" : "dB"; }

double ratio(const HeatmapEvaluation& result, int quantity) {
  return result.model.errors[quantity].mean() / result.input_rir.errors[quantity].mean();
}

void print_json(const HeatmapEvaluation& result) {
  nlohmann::ordered_json json{{"task", "heatmap"},
                              {"references", result.references},
                              {"geometries", result.geometries},
                              {"scenes", result.scenes},
                              {"sources", result.sources},
                              {"samples", result.samples},
                              {"trained_scenes", result.trained_scenes},
                              {"unusable_sources", result.unusable_sources}};
  for (const int quantity : kColumns) {
    const std::string key(learn::kQuantities[quantity].key);
    json["units"][key] = unit_of(quantity);
    for (const auto& [name, score] :
         {std::pair("model", &result.model), std::pair("input_rir", &result.input_rir)}) {
      json[name][key] = {{"mean", score->errors[quantity].mean()},
                         {"deviation", score->errors[quantity].deviation()}};
    }
    json["ratio"][key] = ratio(result, quantity);
  }
  fmt::print("{}\n", json.dump(2));
}

void print_table(const HeatmapEvaluation& result) {
  fmt::print(
      "Unseen geometries: {} (scenes: {}, sources: {}, samples: {}, references in each: {})\n",
      with_commas(result.geometries), with_commas(result.scenes), with_commas(result.sources),
      with_commas(result.samples), result.references);
  if (result.unusable_sources > 0) {
    fmt::print("Sources left out for want of references or a heatmap: {}\n",
               with_commas(result.unusable_sources));
  }
  const auto row = [](const char* name, const auto& cell) {
    fmt::print("{:<12}", name);
    for (const int quantity : kColumns) fmt::print("{:>16}", cell(quantity));
    fmt::print("\n");
  };
  const auto errors = [&](const char* name, const learn::Score& score) {
    row(name, [&](int quantity) {
      const learn::Moments& error = score.errors[quantity];
      const int decimals = learn::kQuantities[quantity].is_time ? 1 : 2;
      if (error.count == 0) return std::string("none");
      return fmt::format("{0:.{2}f} ± {1:.{2}f}", error.mean(), error.deviation(), decimals);
    });
  };
  fmt::print("\n");
  row("mean error", [](int quantity) {
    return fmt::format("{} ({})", learn::kQuantities[quantity].name, unit_of(quantity));
  });
  errors("input rir", result.input_rir);
  errors("model", result.model);
  row("ratio", [&](int quantity) {
    const double value = ratio(result, quantity);
    return std::isfinite(value) ? fmt::format("{:.2f}", value) : "none";
  });
}

void run(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Ranks& ranks = call.ranks;
  const auto references =
      static_cast<int>(arguments.integer("references", 1, learn::kMaxReferences));
  const auto model = ranks.together([&] { return io::read_model(arguments.text("MODEL")); });
  const io::Dataset dataset = ranks.together([&] { return io::Dataset(arguments.text("DIR")); });
  require_responses(dataset);
  check_reference_count(model, references);
  // A rank takes as long to start as several scenes take to score.
  call.use_all_cores(divide_up<std::int64_t>(dataset.scene_count(), 32));

  const HeatmapEvaluation result =
      evaluate_heatmaps(model, dataset, references, ranks, ranks.is_root() ? stderr : nullptr);
  if (ranks.is_root()) (arguments.has("json") ? print_json : print_table)(result);
}

const Registration registration({
    .name = "evaluate",
    .summary = "Score a model on the geometries that it never trained on",
    .details =
        "\"input rir\" is the baseline that paints the reference response's own figures over the\n"
        "whole plan. Errors are means over pixels, then mean ± deviation over samples and bands.",
    .operands = {{"MODEL", "a file that train wrote"}, {"DIR", "a dataset"}},
    .options = {{"json", "", "print JSON"},
                {"references", "N", "responses that the model is given", Times::at_most_once, "1"},
                device_option()},
    .runs_on = RunsOn::all_ranks,
    // Most of its time goes to preparing maps, which the CPU's ranks share out.
    .repays_gpu = [](const Arguments&) { return false; },
    .run = run,
});

}  // namespace
}  // namespace echofield::workflows
