#include "workflows/heatmap/prediction.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/error.hpp"
#include "sim/geometry/spaces.hpp"
#include "sim/settings.hpp"
#include "workflows/heatmap/evaluation.hpp"

namespace echofield::workflows {
namespace {

void check_inside(const char* role, Vec3d point, const sim::Mesh& mesh, const sim::Spaces& spaces) {
  const sim::Placement placement = spaces.place(point);
  if (placement == sim::Placement::inside) return;
  const auto [low, high] = mesh.bounds();
  throw InputError(fmt::format(
      "the {} at {:g},{:g},{:g} is {} the room, which spans x {:g}..{:g}, y {:g}..{:g} and "
      "z {:g}..{:g} m",
      role, point.x, point.y, point.z,
      placement == sim::Placement::outside ? "outside" : "on a surface of", low.x, high.x, low.y,
      high.y, low.z, high.z));
}

/// A microphone near the floor would cut the plan through furniture, and one near the ceiling above
/// the doors.
double listening_height_m(const sim::Geometry& geometry, std::span<const Recording> recordings) {
  std::vector<Vec3d> listeners;
  for (const Recording& recording : recordings) {
    Vec3d point = recording.receiver;
    const double below_m = geometry.distance_m(point, {0, 0, -1});
    const double room_m = below_m + geometry.distance_m(point, {0, 0, 1});
    if (std::isfinite(below_m)) {
      point.z += clamp(below_m, min(1.0, room_m / 2), min(1.8, 0.75 * room_m)) - below_m;
    }
    listeners.push_back(point);
  }
  return learn::plan_height_m(listeners);
}

learn::FloorMap map_room(const sim::Mesh& mesh, const sim::Geometry& geometry, Vec3d source,
                         std::span<const Recording> recordings, std::optional<double> height_m) {
  const sim::Spaces spaces(geometry);
  if (spaces.outdoors() && spaces.at(source) == spaces.outdoors())
    throw InputError("the source is in the open air, and the models map rooms");
  check_inside("source", source, mesh, spaces);
  for (const Recording& recording : recordings) {
    const Vec3d at = recording.receiver;
    check_inside("receiver", at, mesh, spaces);
    if (norm(at - source) < sim::kMinSeparationM - 1e-9) {
      throw InputError(fmt::format("the receiver at {:g},{:g},{:g} is within {:g} cm of the source",
                                   at.x, at.y, at.z, 100 * sim::kMinSeparationM));
    }
  }
  return learn::make_floor_map(mesh, geometry,
                               height_m ? *height_m : listening_height_m(geometry, recordings));
}

learn::ReferenceSound sound_of(const Recording& recording, sim::Definitions definitions) {
  const sim::Analysis analysis =
      sim::analyze(recording.samples, recording.sample_rate, definitions);
  if (const auto sound = learn::describe_reference(analysis)) return *sound;
  const sim::BandAnalysis& middle = analysis.bands[kReportedBands / 2];
  std::string why = middle.edt_s.why_missing;
  if (why.empty()) why = middle.c50_db.why_missing;
  if (why.empty()) why = middle.drr_db.why_missing;
  throw InputError(fmt::format(
      "{}: a reference must be an impulse response that gives a decay time, C50 and DRR in some "
      "octave (at 1 kHz: {})",
      recording.name, why));
}

Warnings doubts_about(const learn::HeatmapModel& model, const learn::FloorMap& map,
                      std::span<const Recording> recordings,
                      std::span<const learn::Reference> references) {
  Warnings warnings;
  for (std::size_t i = 0; i < references.size(); ++i) {
    if (references[i].sound.borrowed == 0) continue;
    warnings.push_back(fmt::format(
        "{}: it lacks {} of {} figures, which were estimated from its others; `analyze` says why",
        recordings[i].name, references[i].sound.borrowed, learn::kMapChannels));
  }
  if (const double side_m = map.grid.longest_side_m(); side_m > 1.5 * model.longest_side_m) {
    warnings.push_back(fmt::format(
        "the room is {:.0f} m long, and the model learnt from plans of at most {:.0f} m; train one "
        "on rooms like this before relying on the maps",
        side_m, model.longest_side_m));
  }
  return warnings;
}

}  // namespace

Prediction predict_heatmaps(const learn::HeatmapModel& model, const sim::Mesh& mesh,
                            const std::string& mesh_name, Vec3d source,
                            std::span<const Recording> recordings, std::optional<double> height_m,
                            learn::Heights heights, std::optional<sim::Beam> beam) {
  if (recordings.empty()) throw InputError("a prediction needs a reference response");
  check_reference_count(model, recordings.size());
  const sim::Geometry geometry(mesh);
  learn::FloorMap map;
  try {
    map = map_room(mesh, geometry, source, recordings, height_m);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", mesh_name, error.what()));
  }
  const sim::Definitions definitions = learn::definitions_of(model.shape.feature_set);
  const learn::SourceView view =
      learn::view_source(map, geometry, source, learn::fine_sketch_rays(map), beam, definitions);
  std::vector<learn::Reference> references;
  for (const Recording& recording : recordings) {
    references.push_back(learn::place_reference(map, geometry, view, recording.receiver,
                                                sound_of(recording, definitions)));
  }
  learn::Heatmap heatmap = learn::HeatmapPredictor(model).predict(map, view, references, heights);
  learn::Features features = learn::make_features(map, view, references, heights,
                                                  model.shape.directional, model.shape.feature_set);
  Warnings warnings = doubts_about(model, map, recordings, references);
  if (constexpr double kAudibleShare = 0.01; view.sketch.leaked_share >= kAudibleShare) {
    warnings.push_back(
        fmt::format("{}: about {:.0f}% of the source's energy leaks out of it, and the model "
                    "learnt from closed rooms",
                    mesh_name, 100 * view.sketch.leaked_share));
  }
  return {std::move(map), std::move(heatmap), std::move(references), std::move(features),
          std::move(warnings)};
}

}  // namespace echofield::workflows
