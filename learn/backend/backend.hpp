#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "learn/tensor/tensor.hpp"

namespace echofield::learn {

/// A cross-correlation with a square kernel and zero padding. Its weights are laid out as output
/// channel × kernel row × kernel column × input channel within the group (cuDNN's KRSC).
struct ConvolutionProblem {
  Shape input;
  int output_channels = 0;
  int kernel = 3;
  int stride = 1;
  int padding = 0;
  int groups = 1;
  Precision precision = Precision::fp32;  ///< of both images and the weights

  Shape output() const {
    const auto side = [&](int size) { return (size + 2 * padding - kernel) / stride + 1; };
    return {input.samples, side(input.rows), side(input.columns), output_channels};
  }
  std::int64_t weight_count() const {
    return std::int64_t{output_channels} * kernel * kernel * (input.channels / groups);
  }
  auto operator<=>(const ConvolutionProblem&) const = default;
};

enum class ConvolutionPass { forward, data_gradient, weight_gradient };

/// C = A B for row-major matrices: C is rows × columns, and `depth` is summed over.
struct MatrixProduct {
  int rows = 0;
  int columns = 0;
  int depth = 0;
  bool a_transposed = false;  ///< A is stored as depth × rows
  bool b_transposed = false;  ///< B is stored as columns × depth
  auto operator<=>(const MatrixProduct&) const = default;
};

/// The arithmetic that a vendor's library does best. Pointers are device memory aligned to 16
/// bytes, results overwrite what was there, and calls are ordered with the Kokkos kernels round
/// them. The same call gives the same bits. A transposed convolution is `data_gradient` run
/// forwards.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::string_view name() const = 0;
  /// Why this device cannot convolve in that precision; empty if it can.
  virtual std::string obstacle_to(Precision precision) const = 0;

  void convolve(const ConvolutionProblem& problem, const void* input, const void* weights,
                void* output) {
    run(problem, ConvolutionPass::forward, input, weights, output);
  }
  void data_gradient(const ConvolutionProblem& problem, const void* output_gradient,
                     const void* weights, void* input_gradient) {
    run(problem, ConvolutionPass::data_gradient, input_gradient, weights, output_gradient);
  }
  void weight_gradient(const ConvolutionProblem& problem, const void* input,
                       const void* output_gradient, void* weight_gradient) {
    run(problem, ConvolutionPass::weight_gradient, input, weight_gradient, output_gradient);
  }
  virtual void multiply(const MatrixProduct& product, const float* a, const float* b, float* c) = 0;

 private:
  /// A gradient stands in the place of its tensor, and the pass says which of the three is written.
  virtual void run(const ConvolutionProblem& problem, ConvolutionPass pass, const void* input,
                   const void* weights, const void* output) = 0;
};

/// The one that works on this build's device memory: cuDNN with CUDA, and otherwise oneDNN. Made
/// for tf32, it does all its work on fp32 values in that precision, unless it has an obstacle to
/// it.
std::unique_ptr<Backend> default_backend(Precision precision = Precision::fp32);

}  // namespace echofield::learn
