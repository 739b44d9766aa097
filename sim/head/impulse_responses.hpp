#pragma once

#include <optional>
#include <span>
#include <vector>

/// Impulse responses from the other forms in which a head's filters are published.
namespace echofield::sim {

/// A second-order section is b0, b1, b2, a0, a1, a2.
inline constexpr int kSectionSize = 6;

/// Of sections in series; nothing if one of them is not stable.
std::optional<std::vector<float>> response_of_sections(std::span<const float> sections, int taps);

/// The inverse DFTs, 2 × `top` samples each, of spectra that lie end to end and reach up to the bin
/// `top`. Without `has_zero` they start at bin 1, whose magnitude then serves for 0 Hz. If the
/// responses begin before time 0, and so wrap round, all are delayed alike.
std::vector<float> responses_of_spectra(std::span<const float> real,
                                        std::span<const float> imaginary, int top, bool has_zero);

}  // namespace echofield::sim
