#pragma once

#include <memory>

#include "learn/paper/task.hpp"
#include "workflows/tasks/heatmap/estimator.hpp"

namespace echofield::workflows {

/// It takes one reference. Without its sound, a model that has a spectrogram channel gets silence.
std::unique_ptr<Estimator> paper_estimator(learn::paper::Model model);

}  // namespace echofield::workflows
