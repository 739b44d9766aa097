#pragma once

#include <span>

#include "learn/backend/backend.hpp"
#include "learn/layers/graph.hpp"
#include "learn/tensor/tensor.hpp"

namespace echofield::learn {

/// What a layer works with during one pass.
struct Pass {
  Backend& backend;
  const float* parameters;         ///< the flat buffers, which a layer indexes by its offsets
  const Bf16* rounded_parameters;  ///< null unless the network has a tensor in bf16
  float* gradients;
  Tensor& scratch;
  std::span<const Tensor* const> inputs;
};

using Names = std::vector<std::string>;
using Gradients = std::span<Tensor* const>;

class Layer {
 public:
  virtual ~Layer() = default;

  /// Shapes and fills `output`.
  virtual void forward(const Pass& pass, Tensor& output) const = 0;

  /// Overwrites the gradients of the layer's parameters and of its inputs. Those of the inputs come
  /// in the inputs' shapes and precisions; one that is null is not wanted.
  virtual void backward(const Pass& pass, const Tensor& output_gradient,
                        Gradients input_gradients) const = 0;

  /// Whether that input's gradient is the output's. The network then shares it, with no copy, and
  /// `backward` is given null for it.
  virtual bool passes_gradient_to(std::size_t /*input*/) const { return false; }

  /// Adds what `forward` does at inference, and returns its output.
  virtual std::string add_to(Graph& graph, const Names& inputs) const = 0;
};

}  // namespace echofield::learn
