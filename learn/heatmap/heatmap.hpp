#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "learn/heatmap/floor_map.hpp"
#include "sim/core/parameters.hpp"

namespace echofield::learn {

/// One of the four parameters that are mapped.
struct Quantity {
  std::string_view key;   ///< in files and options
  std::string_view name;  ///< in tables and pictures
  bool is_time;           ///< in seconds, with errors in percent; otherwise both are in dB
};
inline constexpr std::array<Quantity, 4> kQuantities{
    {{"t30", "T30", true}, {"edt", "EDT", true}, {"c50", "C50", false}, {"drr", "DRR", false}}};
inline constexpr int kT30 = 0, kEdt = 1, kC50 = 2, kDrr = 3;

/// Channels run over quantities, then bands.
inline constexpr int kMapChannels = kQuantities.size() * kReportedBands;
constexpr int map_channel(int quantity, int band) { return quantity * kReportedBands + band; }
constexpr bool is_time(int channel) { return kQuantities[channel / kReportedBands].is_time; }

/// Seconds and dB; NaN where undefined.
using Figures = std::array<float, kMapChannels>;
Figures figures_of(const sim::Parameters& parameters);

struct Heatmap {
  PixelGrid grid;
  std::vector<Figures> pixels;

  /// Undefined everywhere.
  explicit Heatmap(const PixelGrid& on);
  /// Rows × columns.
  std::vector<float> plane(int channel) const;
};

/// The heatmap of one source, after "Scene-wide Acoustic Parameter Estimation", 2.2. A pixel takes
/// the mean of the receivers that it can see within a 0.9 m square; a Gaussian of 0.156 m then
/// smooths among linked pixels. Both average only what is defined, so a constant stays constant up
/// to the rim.
Heatmap pool_heatmap(const FloorMap& map, const sim::Geometry& geometry,
                     std::span<const Vec3d> receivers, std::span<const sim::Parameters> parameters);

/// Gives each undefined value the mean of its linked, defined neighbours.
Heatmap grown_by_a_pixel(const FloorMap& map, const Heatmap& heatmap);

}  // namespace echofield::learn
