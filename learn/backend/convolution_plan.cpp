#include "learn/backend/convolution_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

namespace echofield::learn::cuda {
namespace {

/// Each pass has its own names for the same attributes.
struct PassNames {
  const char* title;
  cudnnBackendDescriptorType_t operation;
  Descriptor::Name input, weights, output, convolution, alpha, beta;
};

PassNames names_of(ConvolutionPass pass) {
  if (pass == ConvolutionPass::forward) {
    return {"forward pass",
            CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};
  }
  if (pass == ConvolutionPass::data_gradient) {
    return {"data gradient",
            CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};
  }
  return {"weight gradient",
          CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA};
}

/// Sizes are listed as NCHW whatever the layout; the strides make it NHWC.
Descriptor describe_tensor(std::int64_t id, Shape s, Precision precision) {
  const std::int64_t row = std::int64_t{s.columns} * s.channels;
  Descriptor tensor(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  tensor.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
             precision == Precision::bf16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT);
  tensor.set(CUDNN_ATTR_TENSOR_DIMENSIONS, {s.samples, s.channels, s.rows, s.columns});
  tensor.set(CUDNN_ATTR_TENSOR_STRIDES, {s.rows * row, 1, row, s.channels});
  tensor.set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id});
  tensor.set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {kAlignment});
  tensor.finalize("describe a tensor");
  return tensor;
}

/// There is no attribute for groups: they follow from the channels of the input and the weights.
Shape weight_shape(const ConvolutionProblem& p) {
  return {p.output_channels, p.kernel, p.kernel, p.input.channels / p.groups};
}

Descriptor describe_convolution(const ConvolutionProblem& p) {
  Descriptor convolution(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  convolution.set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
  convolution.set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
                  CUDNN_CROSS_CORRELATION);
  convolution.set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {2});
  convolution.set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {p.padding, p.padding});
  convolution.set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {p.padding, p.padding});
  convolution.set(CUDNN_ATTR_CONVOLUTION_DILATIONS, {1, 1});
  convolution.set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {p.stride, p.stride});
  convolution.finalize("describe a convolution");
  return convolution;
}

/// Best first. A mode that does not cover the graph suggests nothing.
std::vector<Descriptor> suggestions([[maybe_unused]] Target target, const Descriptor& graph,
                                    cudnnBackendHeurMode_t mode) {
  Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
  heuristics.set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
#if CUDNN_VERSION >= 90800
  if (target.properties) heuristics.set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, *target.properties);
#endif
  const cudnnStatus_t status = heuristics.try_finalize();
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return {};
  check(status, "rank its engines");
  return heuristics.parts(
      CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
      heuristics.count(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR));
}

bool suits(const Descriptor& configuration, Precision precision, bool compiled_at_run_time) {
  const auto engines =
      configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
  const auto numerics = engines.at(0).values<cudnnBackendNumericalNote_t>(
      CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  const auto behaviour = engines.at(0).values<cudnnBackendBehaviorNote_t>(
      CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, CUDNN_BEHAVIOR_NOTE_TYPE_COUNT);
  const bool compiles = std::ranges::count(behaviour, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) > 0;
  return is_faithful(numerics, precision) && compiles == compiled_at_run_time;
}

// The graph and the plan still take a handle in NVIDIA's own front end, and in every cuDNN 9.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
constexpr Descriptor::Name kGraphHandle = CUDNN_ATTR_OPERATIONGRAPH_HANDLE;
constexpr Descriptor::Name kPlanHandle = CUDNN_ATTR_EXECUTION_PLAN_HANDLE;
#pragma GCC diagnostic pop

/// Heuristics may suggest an engine that then refuses the problem.
std::optional<Descriptor> try_plan(Target target, const Descriptor& configuration) {
  Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
  if (target.handle) plan.set(kPlanHandle, CUDNN_TYPE_HANDLE, target.handle);
  if (plan.try_finalize() != CUDNN_STATUS_SUCCESS) return std::nullopt;
  return plan;
}

/// Enough for an engine that copies all three tensors, in fp32, to another layout.
std::size_t workspace_limit(const ConvolutionProblem& p) {
  constexpr std::size_t kSpareBytes = std::size_t{256} << 20;
  return kSpareBytes + 2 * sizeof(float) * (p.input.size() + p.output().size() + p.weight_count());
}

}  // namespace

ConvolutionGraph::ConvolutionGraph(Target target, const ConvolutionProblem& problem,
                                   ConvolutionPass pass)
    : input(describe_tensor(kInputId, problem.input, problem.precision)),
      weights(describe_tensor(kWeightsId, weight_shape(problem), problem.precision)),
      output(describe_tensor(kOutputId, problem.output(), problem.precision)),
      convolution(describe_convolution(problem)),
      operation(names_of(pass).operation) {
  const PassNames names = names_of(pass);
  operation.set(names.input, input);
  operation.set(names.weights, weights);
  operation.set(names.output, output);
  operation.set(names.convolution, convolution);
  operation.set(names.alpha, CUDNN_TYPE_FLOAT, 1.0F);
  operation.set(names.beta, CUDNN_TYPE_FLOAT, 0.0F);
  operation.finalize("describe an operation");

  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation);
  if (target.handle) graph.set(kGraphHandle, CUDNN_TYPE_HANDLE, target.handle);
  graph.finalize("describe a graph");
}

bool is_faithful(std::span<const cudnnBackendNumericalNote_t> notes, Precision precision) {
  return std::ranges::none_of(notes, [&](cudnnBackendNumericalNote_t note) {
    switch (note) {
      case CUDNN_NUMERICAL_NOTE_TENSOR_CORE:  // for floats, that is TF32
        return precision == Precision::fp32;
      case CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC:
      case CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS:
      case CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION:
      case CUDNN_NUMERICAL_NOTE_FFT:
      case CUDNN_NUMERICAL_NOTE_WINOGRAD:
        return true;
      default:
        return false;
    }
  });
}

ConvolutionPlan plan_convolution(Target target, const ConvolutionProblem& problem,
                                 ConvolutionPass pass,
                                 const std::function<bool(const ConvolutionPlan&)>& works) {
  const auto graph = std::make_shared<const ConvolutionGraph>(target, problem, pass);
  int tried = 0;
  // Training makes hundreds of plans, so engines that must be compiled for each come last.
  for (const bool compiled_at_run_time : {false, true}) {
    for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
      for (Descriptor& configuration : suggestions(target, graph->graph, mode)) {
        if (!suits(configuration, problem.precision, compiled_at_run_time)) continue;
        ++tried;
        std::optional<Descriptor> plan = try_plan(target, configuration);
        if (!plan) continue;
        const auto bytes = static_cast<std::size_t>(
            plan->values<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                                       1)
                .at(0));
        ConvolutionPlan found{graph, std::move(configuration), std::move(*plan), bytes};
        if (bytes <= workspace_limit(problem) && works(found)) return found;
      }
    }
  }
  const ConvolutionProblem& p = problem;
  throw std::runtime_error(fmt::format(
      "cuDNN {} has no deterministic {} engine ({} tried) for the {} of a {} x {} convolution from "
      "{} to {} channels (stride {}, groups {}) on {} images of {} x {}; try another "
      "--precision, a smaller --batch, or --device cpu",
      cudnnGetVersion(), name_of(p.precision), tried, names_of(pass).title, p.kernel, p.kernel,
      p.input.channels, p.output_channels, p.stride, p.groups, p.input.samples, p.input.rows,
      p.input.columns));
}

Descriptor bind_addresses(const void* input, const void* weights, const void* output,
                          void* workspace) {
  const std::array addresses{input, weights, output};
  for (const void* address : addresses) require_aligned(address);
  Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {kInputId, kWeightsId, kOutputId});
  pack.set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses.size(),
           static_cast<const void*>(addresses.data()));
  pack.set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace);
  pack.finalize("bind a convolution's memory");
  return pack;
}

}  // namespace echofield::learn::cuda
