#pragma once

/// The uniform theory of diffraction (Kouyoumjian and Pathak 1974), for one edge.

#include "sim/core/pack_math.hpp"

namespace echofield::sim {

/// A complex pressure in each band, over that of free sound that has come as far.
struct Field {
  Bands real, imaginary;

  friend ECHOFIELD_KERNEL Field operator+(const Field& a, const Field& b) {
    return {a.real + b.real, a.imaginary + b.imaginary};
  }
  friend ECHOFIELD_KERNEL Field operator*(const Field& a, const Field& b) {
    return {a.real * b.real - a.imaginary * b.imaginary,
            a.real * b.imaginary + a.imaginary * b.real};
  }
  friend ECHOFIELD_KERNEL Field operator*(const Field& a, Bands scale) {
    return {a.real * scale, a.imaginary * scale};
  }
  ECHOFIELD_KERNEL Bands energy() const { return real * real + imaginary * imaginary; }
};

/// The phase of a delay, averaged over an octave. It fades to nothing at √2 cycles, from where on
/// two arrivals are heard apart.
ECHOFIELD_KERNEL Field mean_phase(Bands cycles) {
  constexpr float kLast = 1.41421356F;
  const Bands bounded = min(max(cycles, Bands(1e-6F)), Bands(kLast));
  const Bands share = bounded * (1 / kLast);
  const Bands fade = sin_cos_turns(share * 0.5F).sin / (share * static_cast<float>(kPi));
  const SinCos<Bands> phase = sin_cos_turns(select(bounded > 0.5F, bounded - 1.0F, bounded));
  return Field{phase.cos, -phase.sin} * select(cycles < kLast, fade, Bands(0));
}

/// How a path passes an edge. Angles are measured round the edge.
struct Bend {
  float turn;                             ///< into the shadow; negative on the lit side
  float before, after;                    ///< from each leg to the face on its side
  float sine_to_edge;                     ///< of the angle between the legs and the edge
  Bands first_reflects, second_reflects;  ///< the faces' pressure coefficients (Luebbers 1984)

  /// `reach_m` is the product of the legs' lengths over their sum. At the shadow's boundary the
  /// first term alone is a half, of the sign of `turn`.
  ECHOFIELD_KERNEL Field field(float reach_m, Bands cycles_per_m) const {
    const Bands scale = sqrt(cycles_per_m * (8 * reach_m)) * sine_to_edge;
    const float half_turns = max(1 + (before + after + turn) / static_cast<float>(kPi), 1.0F);
    return term(turn, half_turns, scale) +
           term(turn + 2 * before, half_turns, scale) * first_reflects +
           term(turn + 2 * after, half_turns, scale) * second_reflects +
           term(turn + 2 * (before + after), half_turns, scale);
  }

 private:
  /// `angle` is from one of the four boundaries of direct and reflected sound.
  static ECHOFIELD_KERNEL Field term(float angle, float half_turns, Bands scale) {
    float share = angle / (2 * static_cast<float>(kPi) * half_turns);
    share -= rintf(share);
    const float size = max(fabsf(share), 1e-8F);
    const SinCos<float> whole = sin_cos_turns(size / 2);
    const float turns = size * half_turns / 2;
    const float sine = fabsf(sin_cos_turns(turns - rintf(turns)).sin);
    const float weight = copysignf(whole.cos / whole.sin * sine / (2 * half_turns), share);
    // The auxiliary functions of the Fresnel integrals, fitted to 0.4%.
    const Bands x = scale * sine;
    const Bands f = (1.0F + x * (1.00569F + x * 0.72388F)) /
                    (2.0F + x * (2.20978F + x * (3.27744F + x * 2.27414F)));
    const Bands g = (1.0F + x * 1.96732F) /
                    (2.0F + x * (7.70087F + x * (15.57195F + x * (3.52833F + x * 19.41668F))));
    return {(f + g) * weight, (g - f) * weight};
  }
};

}  // namespace echofield::sim
