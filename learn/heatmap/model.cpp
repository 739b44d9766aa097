#include "learn/heatmap/model.hpp"

namespace echofield::learn {

HeatmapPredictor::HeatmapPredictor(const HeatmapModel& model)
    : backend_(default_backend()), unet_(model.shape) {
  unet_.network.parameters().assign(model.weights);
}

Heatmap HeatmapPredictor::predict(const FloorMap& map, const SourceView& view,
                                  std::span<const Reference> references, Heights heights) {
  constexpr int kMirrorImages = 4;
  const PixelGrid& grid = map.grid;
  const Features features =
      make_features(map, view, references, heights, unet_.directional, unet_.feature_set);
  const int channels = unet_.pixels.channels;
  unet_.network.value(unet_.scene).assign({1, 1, 1, kSceneFeatures}, features.scene);

  // As in training, the longer side runs along the image's rows.
  Layout layout{.rows = min(grid.rows, grid.columns),
                .columns = max(grid.rows, grid.columns),
                .transpose = grid.rows > grid.columns};
  std::vector<float> image(features.pixels.size() * channels);
  std::vector<Figures> changes(grid.size());
  for (int mirror = 0; mirror < kMirrorImages; ++mirror) {
    layout.flip_rows = mirror % 2 == 1;
    layout.flip_columns = mirror / 2 == 1;
    layout.for_each(
        grid, [&](int pixel, int at) { features.write(pixel, layout, &image[at * channels]); });
    unet_.network.value(unet_.pixels).assign({1, layout.rows, layout.columns, channels}, image);
    const std::vector<float> output = unet_.network.forward(*backend_).to_host();
    layout.for_each(grid, [&](int pixel, int at) {
      for (int c = 0; c < kMapChannels; ++c) {
        changes[pixel][c] += output[at * kMapChannels + c] / kMirrorImages;
      }
    });
  }

  Heatmap heatmap(grid);
  for (int pixel = 0; pixel < grid.size(); ++pixel) {
    if (!map.inside[pixel]) continue;
    for (int c = 0; c < kMapChannels; ++c) {
      heatmap.pixels[pixel][c] = denormalised(c, features.pixels[pixel][c] + changes[pixel][c]);
    }
  }
  return heatmap;
}

}  // namespace echofield::learn
