#pragma once

#include "sim/core/device.hpp"
#include "sim/head/ear_gains.hpp"
#include "sim/render/cosine_transform.hpp"
#include "sim/render/rows.hpp"
#include "sim/render/tail_field.hpp"

namespace echofield::sim {

/// Renders the late sound, as noise made in a lapped cosine basis.
///
/// Each coefficient has its band's amplitude, its value in the room's sound field (tail_field.hpp),
/// and a direction drawn from the echogram. The basis is orthonormal, so every band has its right
/// energy in every frame, as Gaussian noise would not. A broadband envelope then restores the
/// detail in time that frames are too long for.
///
/// At a head, each coefficient takes the ears' gains for its direction. The right ear's phase needs
/// a second set of frames, in the lapped sine basis. So does each capsule of an array.
class TailRenderer {
 public:
  static constexpr int kDraws = 64;
  /// A span's cells, each as many times as its energy deserves.
  struct CellDraws {
    std::uint8_t cells[kBandPairs][kDraws];
  };

  /// About 10 ms.
  static int frame_size(int sample_rate);
  /// The frames that a row of this many samples needs.
  static int frames(int length, int frame_size);

  explicit TailRenderer(int sample_rate);
  /// For a head, or another body. They are those of `tabulate_ear_gains`.
  void use_ears(std::span<const float> gains) { ear_gains_.assign(gains); }
  /// Adds to each row's samples up to its `paths_end`, and writes the rest.
  void render(const RenderRows& rows);

 private:
  DeviceArray<CosineEntry> cosine_table_{"sim::cosine_table"};
  DeviceArray<float> window_{"sim::window"};
  DeviceArray<std::uint8_t> band_of_{"sim::band_of"};
  DeviceArray<WaveDirections> waves_{"sim::wave_directions"};
  DeviceArray<Anisotropy> anisotropies_{"sim::anisotropies"};
  DeviceArray<float> ear_gains_{"sim::ear_gains"};
  DeviceArray<Bands> powers_{"sim::tail_powers"};
  DeviceArray<CellDraws> draws_{"sim::cell_draws"};
  DeviceArray<Lanes> work_{"sim::transform_work"};
  DeviceArray<float> frames_{"sim::frames"};
};

}  // namespace echofield::sim
