#include <fmt/core.h>

#include <algorithm>

#include "io/mesh/frame.hpp"
#include "io/mesh/mesh.hpp"
#include "io/plan/floor_plan.hpp"
#include "io/sound/sound.hpp"
#include "io/text/text.hpp"
#include "workflows/analysis/figures.hpp"
#include "workflows/heatmap/evaluation.hpp"
#include "workflows/heatmap/prediction.hpp"
#include "workflows/library/turn.hpp"
#include "workflows/localizer/locate.hpp"
#include "workflows/localizer/sounds.hpp"
#include "workflows/models/networks.hpp"

namespace echofield {
namespace {

void check_sound(std::span<const float> samples, double sample_rate, const std::string& name) {
  if (!(sample_rate >= 1 && sample_rate <= sim::kMaxAnalysisRate))
    throw InputError(fmt::format("{}: its sample rate is {}", name, sample_rate));
  if (samples.empty() || std::ssize(samples) > io::kMaxSoundSamples)
    throw InputError(fmt::format("{}: it must have 1 to {} samples", name, io::kMaxSoundSamples));
  if (!std::ranges::all_of(samples, [](float sample) { return std::isfinite(sample); }))
    throw InputError(name + ": it holds a sample that is not a finite number");
}

double checked(double value, double least, double most, const char* name) {
  if (value >= least && value <= most) return value;
  throw InputError(fmt::format("{} is {}; it must be from {} to {}", name, value, least, most));
}

Vec3d checked(const Xyz& point) {
  for (const double coordinate : point)
    checked(coordinate, -io::kMaxCoordinate, io::kMaxCoordinate, "a coordinate");
  return workflows::vec_of(point);
}

sim::Mesh mesh_of(const MapRequest& request) {
  if (request.plan_scale) {
    return io::read_floor_plan(
        request.room,
        {checked(*request.plan_scale, 1e-4, 1, "the plan's scale"),
         checked(request.plan_ceiling.value_or(io::kUsualCeilingM), 1, 50, "the ceiling")},
        checked(request.source));
  }
  const io::MeshOptions options{{request.units, request.up}, request.exclude};
  if (!request.room.empty()) return io::read_mesh(request.room, options);
  if (request.triangles.empty() || request.triangles.size() > io::kMaxTriangles)
    throw InputError(fmt::format("the mesh must have 1 to {} triangles", io::kMaxTriangles));
  io::MeshFile file;
  file.mesh.surfaces = {""};
  for (const auto& corners : request.triangles) {
    const auto first = static_cast<std::uint32_t>(file.mesh.vertices.size());
    for (const Xyz& corner : corners) file.mesh.vertices.push_back(checked(corner));
    file.add_face(std::array{first, first + 1, first + 2}, 0, 0);
  }
  io::place_mesh(file, "the mesh", options);
  io::clean_mesh(file.mesh, "the mesh", options);
  return std::move(file.mesh);
}

/// From rows × columns × channels, or back if `channels` is the pixels.
std::vector<float> transposed(std::span<const float> values, std::size_t channels) {
  std::vector<float> turned(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    turned[i % channels * (values.size() / channels) + i / channels] = values[i];
  return turned;
}

std::vector<NdArray> inputs_of(const learn::Features& features, const learn::PixelGrid& grid) {
  const int channels = learn::kPixelFeatures + (features.pose.empty() ? 0 : learn::kPoseFeatures);
  std::vector<float> image(features.pixels.size() * channels);
  for (int pixel = 0; pixel < grid.size(); ++pixel)
    features.write(pixel, {grid.rows, grid.columns}, &image[std::size_t(pixel) * channels]);
  return {{{1, channels, grid.rows, grid.columns}, transposed(image, channels)},
          {{1, learn::kSceneFeatures, 1, 1}, {features.scene.begin(), features.scene.end()}}};
}

}  // namespace

Figures analyze(std::span<const float> samples, double sample_rate) {
  check_sound(samples, sample_rate, "the response");
  const sim::Analysis analysis = sim::analyze(samples, sample_rate);
  Figures all{{}, workflows::missing_figures(analysis)};
  for (const workflows::AnalysedParameter& parameter : workflows::kAnalysedParameters) {
    Octaves& octaves = all[io::lower_case(std::string(parameter.name))];
    for (int band = 0; band < kReportedBands; ++band)
      octaves[band] = (analysis.bands[band].*parameter.figure).value;
  }
  return all;
}

Maps predict(const MapRequest& request) {
  const auto turn = workflows::take_turn();
  if (request.rirs.size() != request.receivers.size()) {
    throw InputError(fmt::format("each response needs its receiver, but there are {} and {}",
                                 request.rirs.size(), request.receivers.size()));
  }
  const learn::HeatmapModel model = workflows::load_model(request.model);
  if (request.beam_deg) checked(*request.beam_deg, -360, 360, "the beam");
  if (request.height) checked(*request.height, -1e6, 1e6, "the height");
  const auto beam = workflows::beam_for(model.shape.directional, request.model, request.beam_deg);
  std::vector<workflows::Recording> recordings;
  for (std::size_t i = 0; i < request.rirs.size(); ++i) {
    const std::string name = fmt::format("response {}", i);
    check_sound(request.rirs[i], request.sample_rate, name);
    recordings.push_back({name,
                          {request.rirs[i].begin(), request.rirs[i].end()},
                          static_cast<double>(request.sample_rate),
                          checked(request.receivers[i])});
  }
  const sim::Mesh mesh = mesh_of(request);
  const workflows::Prediction found = workflows::predict_heatmaps(
      model, mesh, request.room.empty() ? "the mesh" : request.room.string(),
      checked(request.source), recordings, request.height,
      request.plan_scale && !request.plan_ceiling ? learn::Heights::unknown : learn::Heights::known,
      beam);

  const learn::PixelGrid& grid = found.map.grid;
  Maps maps{{}, {}, found.map.height_m, {}, inputs_of(found.features, grid), found.warnings};
  if (!request.room.empty() && !request.plan_scale) {
    std::ranges::copy(io::frame_warnings(mesh, request.room, {request.units, request.up}),
                      std::back_inserter(maps.warnings));
  }
  for (int column = 0; column < grid.columns; ++column) maps.x.push_back(grid.x_m(column));
  for (int row = 0; row < grid.rows; ++row) maps.y.push_back(grid.y_m(row));
  for (int quantity = 0; quantity < std::ssize(learn::kQuantities); ++quantity) {
    NdArray& array = maps.figures[std::string(learn::kQuantities[quantity].key)];
    array.shape = {kReportedBands, grid.rows, grid.columns};
    for (int band = 0; band < kReportedBands; ++band)
      std::ranges::copy(found.heatmap.plane(learn::map_channel(quantity, band)),
                        std::back_inserter(array.values));
  }
  return maps;
}

Position localize(std::span<const float> left, std::span<const float> right, int sample_rate,
                  const std::string& model) {
  const auto turn = workflows::take_turn();
  check_sound(left, sample_rate, "the left ear");
  check_sound(right, sample_rate, "the right ear");
  if (left.size() != right.size()) throw InputError("the two ears must have as many samples");
  const workflows::Method method = workflows::methods_of(workflows::load_localizer(model)).back();
  const workflows::Hearing hearing(workflows::binaural_of(
      {sample_rate, {{left.begin(), left.end()}, {right.begin(), right.end()}}}, "the sound"));
  const auto [estimate, kind, warnings] = hearing.locate(method);
  Position position{estimate.position, estimate.spread, {}, warnings};
  if (std::isnan(position.found[0]) || method.key != "neural") return position;
  constexpr int kChannels = learn::kTowers * learn::kCues;
  position.network_inputs = {
      {{1, kChannels, 1, 2}, transposed(learn::network_input(hearing.as(kind), kind), kChannels)}};
  return position;
}

NdArray run_network(const std::string& model, const std::vector<NdArray>& inputs) {
  const auto turn = workflows::take_turn();
  const workflows::LoadedNetwork loaded = workflows::load_network(model);
  if (inputs.size() != loaded.inputs.size())
    throw InputError(fmt::format("{}: its network has {} inputs", model, loaded.inputs.size()));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [shape, values] = inputs[i];
    const auto& [name, node, side] = loaded.inputs[i];
    if (shape.size() != 4 || shape[0] != inputs[0].shape[0] || shape[1] != node.channels ||
        std::ranges::min(shape) < 1 ||
        shape[0] * shape[1] * shape[2] * shape[3] != std::ssize(values) ||
        (side > 0 && (shape[2] != side || shape[3] != side))) {
      throw InputError(fmt::format("{}: the input {} must be samples × {} × {}", model, name,
                                   node.channels,
                                   side > 0 ? fmt::format("{0} × {0}", side) : "rows × columns"));
    }
    std::vector<float> image;
    for (std::size_t each = values.size() / shape[0], first = 0; first < values.size();
         first += each)
      std::ranges::copy(transposed(std::span(values).subspan(first, each), shape[2] * shape[3]),
                        std::back_inserter(image));
    loaded.network->value(node).assign({static_cast<int>(shape[0]), static_cast<int>(shape[2]),
                                        static_cast<int>(shape[3]), node.channels},
                                       image);
  }
  const auto backend = learn::default_backend();
  const learn::Tensor& output = loaded.network->forward(*backend);
  const learn::Shape shape = output.shape();
  const std::vector<float> values = output.to_host();
  NdArray result{{shape.samples, shape.channels, shape.rows, shape.columns}, {}};
  for (std::size_t each = values.size() / shape.samples, first = 0; first < values.size();
       first += each)
    std::ranges::copy(transposed(std::span(values).subspan(first, each), shape.channels),
                      std::back_inserter(result.values));
  return result;
}

}  // namespace echofield
