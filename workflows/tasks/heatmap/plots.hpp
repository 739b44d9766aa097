#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "io/dataset/dataset.hpp"
#include "workflows/tasks/heatmap/estimator.hpp"

/// Pictures of a dataset. Scenes, sources, receivers and bands are given by valid numbers from 0.
namespace echofield::workflows {

/// "1000 Hz, beam at 72°"
std::string band_title(int band, std::optional<sim::Beam> beam);

void plot_plan(const io::Dataset& dataset, std::int64_t scene, const std::filesystem::path& path);

void plot_response(const io::Dataset& dataset, std::int64_t scene, std::int64_t source,
                   std::int64_t receiver, const std::filesystem::path& path);

void plot_heatmaps(const io::Dataset& dataset, std::int64_t scene, std::int64_t source, int band,
                   std::optional<sim::Beam> beam, const std::filesystem::path& path);

/// Predicted beside simulated maps. With no `receivers`, the reference is the first that
/// `evaluate_heatmaps` takes.
void plot_prediction(Estimator& model, const io::Dataset& dataset, std::int64_t scene,
                     std::int64_t source, std::span<const std::int64_t> receivers, int band,
                     std::optional<sim::Beam> beam, const std::filesystem::path& path);

/// The paper's Figure 4: targets beside outputs at 1 kHz, for the first sample that
/// `evaluate_heatmaps` takes from each scene. A directional model's are of the first of the table's
/// beams.
void plot_examples(Estimator& model, const io::Dataset& dataset,
                   std::span<const std::int64_t> scenes, std::size_t references,
                   const std::filesystem::path& path);

std::optional<std::int64_t> first_unseen_scene(const Estimator& model, const io::Dataset& dataset);

}  // namespace echofield::workflows
