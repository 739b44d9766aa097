#include "sim/render/renderer.hpp"

#include "sim/render/early.hpp"
#include "sim/render/tail.hpp"

namespace echofield::sim {

struct Renderer::State {
  Response response;
  TailRenderer tail;
  EarlyRenderer early;
  DeviceArray<std::uint8_t> bytes{"sim::echograms"};
  DeviceArray<RenderRow> rows{"sim::render_rows"};
  DeviceArray<float> samples{"sim::samples"};
  std::vector<float> staging;

  explicit State(const Response& given)
      : response(given), tail(given.sample_rate), early(given.sample_rate) {}
};

Renderer::Renderer(const Response& response) : state_(std::make_unique<State>(response)) {}
Renderer::~Renderer() = default;

std::size_t Renderer::preferred_floats() {
  // On a CPU, what stays in a core's cache beside its frames.
  constexpr std::size_t kPerThread = kGpuLayout ? 512 : 96 * 1024;
  return kPerThread * device::concurrency();
}

std::span<const float> Renderer::render(const Echograms& echograms, std::size_t first,
                                        std::size_t count) {
  if (count == 0) return {};
  State& state = *state_;
  const Response& response = state.response;
  const std::uint64_t first_byte = echograms.offsets[first];
  state.bytes.assign(std::span(echograms.bytes)
                         .subspan(first_byte, echograms.offsets[first + count] - first_byte));

  RenderRows view{nullptr,
                  static_cast<int>(count),
                  response.channels(),
                  TailRenderer::frame_size(response.sample_rate),
                  static_cast<float>(response.sample_rate / 1000.0),
                  0,
                  0};
  std::vector<RenderRow> rows;
  std::size_t floats = 0;
  double last_sample = 0;
  for (std::size_t row = first; row < first + count; ++row) {
    const EchogramView echogram{echograms[row].data()};
    const auto length = static_cast<std::int32_t>(response_length(echograms[row], response));
    rows.push_back({{state.bytes.data() + (echograms.offsets[row] - first_byte)},
                    nullptr,
                    length,
                    TailRenderer::frames(length, view.frame_size),
                    view.frames,
                    view.paths});
    view.frames += rows.back().frames;
    view.paths += echogram.header().paths;
    floats += static_cast<std::size_t>(length) * view.channels;
    for (const StoredPath& path : std::span(echogram.paths(), echogram.header().paths)) {
      last_sample = max(last_sample, min<double>(path.delay_ms * view.samples_per_ms, length));
    }
  }
  state.samples.resize(floats);
  float* next = state.samples.data();
  for (RenderRow& row : rows) {
    row.samples = next;
    next += static_cast<std::size_t>(row.length) * view.channels;
  }
  state.rows.assign(rows);
  view.rows = state.rows.data();

  state.tail.render(view);
  state.early.render(view, static_cast<int>(last_sample));
  return state.samples.on_host(state.staging);
}

}  // namespace echofield::sim
