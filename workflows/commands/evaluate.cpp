#include <algorithm>

#include "io/pictures/page.hpp"
#include "workflows/heatmap/evaluation.hpp"
#include "workflows/heatmap/plots.hpp"
#include "workflows/heatmap/tables.hpp"
#include "workflows/program/command.hpp"

namespace echofield::workflows {
namespace {

void run(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Ranks& ranks = call.ranks;
  EvaluationSettings settings{
      static_cast<int>(arguments.integer("references", 1, learn::kMaxReferences)),
      arguments.has("rim"), arguments.has("beams")};
  if (arguments.has("picture")) io::check_picture_name(arguments.text("picture"));
  std::vector<std::unique_ptr<Estimator>> models;
  std::vector<FurtherModel> further;
  ranks.together([&] {
    models.push_back(load_estimator(arguments.text("MODEL")));
    for (const std::string& name : arguments.texts("also")) {
      models.push_back(load_estimator(name));
      further.push_back({name, std::min(settings.references, models.back()->max_references())});
    }
  });
  const io::Dataset dataset = ranks.together([&] { return io::Dataset(arguments.text("DIR")); });
  settings.beams |= std::ranges::any_of(
      models, [](const auto& model) { return model->directional() != learn::Directional::no; });
  require_responses(dataset);
  if (settings.beams) require_directions(dataset);
  check_reference_count(*models.front(), settings.references);
  // A rank takes as long to start as several scenes take to score.
  call.use_all_cores(divide_up<std::int64_t>(dataset.scene_count(), 32));

  const HeatmapEvaluation result =
      evaluate_heatmaps(models, dataset, settings, ranks, ranks.is_root() ? stderr : nullptr);
  ranks.on_root([&] {
    (arguments.has("json") ? print_json : print_tables)(result, further);
    if (!arguments.has("picture")) return;
    plot_examples(*models.front(), dataset, result.first_scenes, settings.references,
                  arguments.text("picture"));
  });
}

const Registration registration({
    .name = "evaluate",
    .summary = "Score a model on the geometries that it never trained on",
    .details =
        "Prints Table 1 of \"Scene-wide Acoustic Parameter Estimation\": five baselines, the "
        "model\n"
        "and two ablations. \"input rir\" paints the reference response's own figures over the\n"
        "whole plan. Errors are means over pixels, then mean ± deviation over samples and bands.",
    .operands = {{"MODEL", "a file that train wrote, or `default` for the shipped model"},
                 {"DIR", "a dataset"}},
    .options = {{"json", "", "print JSON"},
                {"references", "N", "responses that the model is given", Times::at_most_once, "1"},
                {"also", "MODEL", "score another model on the same samples; repeatable",
                 Times::any},
                {"beams", "", "print Table 2, of C50 in five beams; directional models imply it"},
                {"rim", "", "give labels and outputs the paper's faulty rim, to compare with it"},
                {"picture", "FILE", "draw targets beside outputs, as .png, .pdf or .svg"},
                device_option()},
    .runs_on = RunsOn::all_ranks,
    // Most of its time goes to preparing maps, which the CPU's ranks share out.
    .repays_gpu = [](const Arguments&) { return false; },
    .run = run,
});

}  // namespace
}  // namespace echofield::workflows
