#pragma once

#include "io/dataset/dataset.hpp"
#include "workflows/library/echofield.hpp"

namespace echofield::workflows {

/// Renders the first of `echograms`. Each thread keeps the renderers that it has lately used.
io::Waveform render_row(const sim::Echograms& echograms, const sim::Response& response,
                        const sim::Orientation& orientation = {});

/// In one call: 8 GB.
inline constexpr double kMostRenderedSamples = 2e9;

/// Rows × channels × `length`. The rows take the orientations in turn. Throws InputError.
NdArray render_rows(const sim::Echograms& echograms, sim::Response response,
                    std::span<const sim::Orientation> orientations, std::int64_t length);
/// The same for a part, as long as the longest whole row.
NdArray render_part(const sim::Echograms& echograms, const sim::Response& response,
                    std::span<const sim::Orientation> orientations, ResponsePart part);
/// Leaves the early or the late part of whole rows.
void keep_only(ResponsePart part, const sim::Echograms& echograms, int sample_rate, NdArray& all);

/// As stored, or rendered from its echogram. Throws InputError if only parameters are stored.
io::Waveform waveform_of(const io::Dataset& dataset, std::int64_t row);

}  // namespace echofield::workflows
