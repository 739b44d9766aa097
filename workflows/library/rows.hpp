#pragma once

#include "io/dataset/dataset.hpp"

namespace echofield::workflows {

/// Renders the first of `echograms`. Each thread keeps the renderers that it has lately used.
io::Waveform render_row(const sim::Echograms& echograms, const sim::Response& response,
                        const sim::Orientation& orientation = {});

/// As stored, or rendered from its echogram. Throws InputError if only parameters are stored.
io::Waveform waveform_of(const io::Dataset& dataset, std::int64_t row);

}  // namespace echofield::workflows
