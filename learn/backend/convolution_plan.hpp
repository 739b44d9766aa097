#pragma once

#include <functional>
#include <memory>
#include <string>

#include "learn/backend/backend.hpp"
#include "learn/backend/descriptor.hpp"

namespace echofield::learn::cuda {

/// The GPU to plan for: a handle, or else properties that describe one, which need no driver.
struct Target {
  cudnnHandle_t handle = nullptr;
  const Descriptor* properties = nullptr;
};

/// The ids of a convolution's tensors. A gradient has the id of its tensor.
inline constexpr std::int64_t kInputId = 1, kWeightsId = 2, kOutputId = 3;

/// A graph of one operation, and all that it was made from.
struct ConvolutionGraph {
  ConvolutionGraph(Target target, const ConvolutionProblem& problem, ConvolutionPass pass);

  Descriptor input, weights, output, convolution, operation;
  Descriptor graph{CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR};
};

struct ConvolutionPlan {
  std::shared_ptr<const ConvolutionGraph> graph;
  Descriptor configuration;
  Descriptor plan;
  std::size_t workspace_bytes = 0;
};

/// Whether an engine with these notes gives the same bits every time, to that precision.
bool is_faithful(std::span<const cudnnBackendNumericalNote_t> notes, Precision precision);

/// The first faithful engine, in the order of cuDNN's heuristics, that `works`. Nothing is timed
/// and free memory plays no part, so every run makes the same choice. Throws if there is none.
ConvolutionPlan plan_convolution(Target target, const ConvolutionProblem& problem,
                                 ConvolutionPass pass,
                                 const std::function<bool(const ConvolutionPlan&)>& works);

/// The addresses for one run of a plan, whichever of the three is its result.
Descriptor bind_addresses(const void* input, const void* weights, const void* output,
                          void* workspace);

}  // namespace echofield::learn::cuda
