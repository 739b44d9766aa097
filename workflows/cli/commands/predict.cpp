#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "io/maps/maps_file.hpp"
#include "io/pictures/page.hpp"
#include "io/pictures/plan_pictures.hpp"
#include "io/sound/sound.hpp"
#include "sim/core/error.hpp"
#include "workflows/cli/command.hpp"
#include "workflows/library/models/models.hpp"
#include "workflows/library/plan_drawing.hpp"
#include "workflows/library/prediction.hpp"
#include "workflows/library/xyz.hpp"
#include "workflows/tasks/heatmap/plots.hpp"

namespace echofield::workflows {
namespace {

Recording read_recording(const std::string& file, Vec3d receiver) {
  const io::Sound sound = io::read_sound(file);
  if (sound.channels.size() > 1) {
    fmt::print(stderr, "{}: using the first of its {} channels\n", file, sound.channels.size());
  }
  return {file, sound.channels.front(), static_cast<double>(sound.sample_rate), receiver};
}

MapRequest request_of(const Arguments& arguments) {
  if (arguments.has("mesh") == arguments.has("plan"))
    throw InputError("give the room as one of --mesh and --plan");
  if (arguments.has("mesh") && (arguments.has("scale") || arguments.has("ceiling")))
    throw InputError("--scale and --ceiling are for a --plan; a --mesh takes --units");
  if (arguments.has("plan") && !arguments.has("scale"))
    throw InputError("--plan needs --scale, the metres of one pixel");
  return {.room = arguments.text_or("mesh", "") + arguments.text_or("plan", ""),
          .units = arguments.text_or("units", ""),
          .up = arguments.text_or("up", ""),
          .exclude = arguments.texts("exclude"),
          .plan_scale = arguments.optional_number("scale", 1e-4, 1),
          .plan_ceiling = arguments.optional_number("ceiling", 1, 50),
          .source = xyz_of(arguments.points("source").front()),
          .height = arguments.optional_number("height", -1e6, 1e6),
          .beam_deg = arguments.optional_number("beam", -360, 360),
          .model = arguments.text("model")};
}

std::filesystem::path picture_path(const std::filesystem::path& folder, int band,
                                   const std::string& format) {
  return folder / fmt::format("maps-{:g}hz.{}", band_centre_hz(band), format);
}

void write_results(const std::filesystem::path& folder, const std::string& format,
                   const Prediction& prediction, Vec3d source,
                   const std::vector<Vec3d>& receivers) {
  const std::optional<sim::Beam>& beam = prediction.beam;
  const learn::FloorMap& map = prediction.map;
  io::write_maps(folder / "maps.h5", prediction.heatmap, map, source, receivers, beam);
  fmt::print("{}\n", (folder / "maps.h5").string());
  io::PlanDrawing plan = drawing_of(map, prediction.mesh);
  plan.sources = {source};
  plan.references = receivers;
  for (int band = 0; band < kReportedBands; ++band) {
    const auto path = picture_path(folder, band, format);
    io::draw_heatmaps(path,
                      fmt::format("{}, at z = {:.2f} m", band_title(band, beam), map.height_m),
                      plan, std::array{io::NamedHeatmap{"predicted", prediction.heatmap}}, band);
    fmt::print("{}\n", path.string());
  }
}

void run_predict(const Call& call) {
  const Arguments& arguments = call.arguments;
  const MapRequest request = request_of(arguments);
  const std::vector<Vec3d> receivers = arguments.points("receiver");
  const std::vector<std::string> files = arguments.texts("rir");
  if (files.size() != receivers.size()) {
    throw InputError(fmt::format("each --rir needs its --receiver, but there are {} and {}",
                                 files.size(), receivers.size()));
  }
  const std::string format = arguments.choice("pictures", {"png", "pdf", "svg"});
  const std::filesystem::path folder = arguments.text("output");

  std::vector<Recording> recordings;
  for (std::size_t i = 0; i < files.size(); ++i) {
    recordings.push_back(read_recording(files[i], receivers[i]));
  }
  call.show_device();
  const Prediction prediction = predict_heatmaps(request, recordings);
  // Every name is taken before any is written, so that two runs never mix their files.
  std::vector<io::ReservedOutput> reserved{{folder / "maps.h5", io::earlier_maps()}};
  for (int band = 0; band < kReportedBands; ++band)
    reserved.emplace_back(picture_path(folder, band, format), io::earlier_picture());
  print_warnings(prediction.warnings);
  write_results(folder, format, prediction, vec_of(request.source), receivers);
}

const Registration predict_command({
    .name = "predict",
    .summary = "Map a room's T30, EDT, C50 and DRR from its mesh or plan, and an impulse response",
    .details =
        "Points are in metres with z up, whatever --units and --up say of the mesh. Repeat --rir\n"
        "and --receiver for up to eight responses to the same source.",
    .options =
        {{"model", "MODEL", "a file that train wrote, in place of the shipped model",
          Times::at_most_once, kShippedModel},
         {"mesh", "ROOM", "a mesh file; its materials are not used"},
         {"plan", "PLAN.png", "or a floor plan: dark walls, with the origin at the bottom left"},
         {"scale", "METRES", "of one pixel of the plan"},
         {"ceiling", "METRES", "the plan's height, if it is known"},
         {"rir", "FILE.wav", "an impulse response, at any rate and level", Times::at_least_once},
         {"source", "X,Y,Z", "where its source stood", Times::once},
         {"receiver", "X,Y,Z", "where it was recorded", Times::at_least_once},
         {"output,o", "DIR", "gets maps.h5 and a picture for each octave", Times::once},
         {"height", "Z", "of the maps (default: the receiver's, within 1 to 1.8 m of the floor)"},
         {"beam", "DEGREES", "for a directional model: the azimuth that is listened to"},
         {"units", "m|cm|mm|in|ft", "of the mesh; by default what it states, or m"},
         {"up", "z|y", "the mesh's upward axis; by default what it states, or z"},
         {"exclude", "NAME", "an object or surface of the mesh to leave out; repeatable",
          Times::any},
         {"pictures", "png|pdf|svg", "their format", Times::at_most_once, "png"},
         device_option()},
    .repays_gpu = [](const Arguments&) { return false; },
    .run = run_predict,
});

}  // namespace
}  // namespace echofield::workflows
