#include "learn/backend/cudnn.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "learn/backend/convolution_plan.hpp"
#include "learn/backend/matrix_plan.hpp"

namespace echofield::learn::cuda {
namespace {

/// Training needs about 50 plans for each of at most 16 image sizes. Prediction meets a new size
/// with most scenes.
constexpr std::size_t kMaxPlans = 2048;

template <class Plans>
void make_room(Plans& plans) {
  if (plans.size() < kMaxPlans) return;
  device::wait();  // kernels that they launched may still be running
  plans.clear();
}

class Cudnn final : public Backend {
 public:
  explicit Cudnn(Precision precision)
      : of_floats_(precision == Precision::tf32 ? Precision::tf32 : Precision::fp32) {
    check(cudaDeviceGetAttribute(&generation_, cudaDevAttrComputeCapabilityMajor, current_gpu()),
          "tell the GPU's generation");
    cudnnHandle_t cudnn = nullptr;
    check(cudnnCreate(&cudnn), "start");
    cudnn_.reset(cudnn);
    check(cudnnSetStream(cudnn, kernel_stream()), "take the kernels' stream");
    cublasLtHandle_t cublas = nullptr;
    check(cublasLtCreate(&cublas), "start");
    cublas_.reset(cublas);
  }
  Cudnn(const Cudnn&) = delete;
  Cudnn& operator=(const Cudnn&) = delete;
  ~Cudnn() override { cudaStreamSynchronize(kernel_stream()); }

  std::string_view name() const override { return "cuDNN"; }

  std::string obstacle_to(Precision precision) const override {
    if (precision == Precision::fp32 || generation_ >= 8) return {};
    return fmt::format("it needs a GPU of compute capability 8 or more, and this one has {}",
                       generation_);
  }

  void multiply(const MatrixProduct& product, const float* a, const float* b, float* c) override {
    if (!products_.contains(product)) make_room(products_);
    products_.try_emplace(product, cublas_.get(), product, of_floats_)
        .first->second.run(a, b, c, workspace_);
  }

 private:
  void run(const ConvolutionProblem& given, ConvolutionPass pass, const void* input,
           const void* weights, const void* output) override {
    ConvolutionProblem problem = given;
    if (problem.precision == Precision::fp32) problem.precision = of_floats_;
    const auto execute = [&](const ConvolutionPlan& plan) {
      const Descriptor addresses =
          bind_addresses(input, weights, output, workspace_.reserve(plan.workspace_bytes));
      return cudnnBackendExecute(cudnn_.get(), plan.plan.get(), addresses.get());
    };
    if (const auto found = convolutions_.find({problem, pass}); found != convolutions_.end()) {
      return check(execute(found->second), "convolve");
    }
    // An engine may refuse only when it is run, so the first run is part of the choice.
    const auto runs = [&](const ConvolutionPlan& plan) {
      const cudnnStatus_t status = execute(plan);
      if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) {
        cudaGetLastError();  // or the next launch would be blamed for what the engine left
        return false;
      }
      check(status, "convolve");
      return true;
    };
    make_room(convolutions_);
    convolutions_.emplace(std::pair(problem, pass),
                          plan_convolution({cudnn_.get()}, problem, pass, runs));
  }

  Precision of_floats_;
  int generation_ = 0;
  Owned<cudnnHandle_t, cudnnDestroy> cudnn_;
  Owned<cublasLtHandle_t, cublasLtDestroy> cublas_;
  Workspace workspace_;
  std::map<std::pair<ConvolutionProblem, ConvolutionPass>, ConvolutionPlan> convolutions_;
  std::map<MatrixProduct, MatrixPlan> products_;
};

}  // namespace

std::unique_ptr<Backend> cudnn_backend(Precision precision) {
  return std::make_unique<Cudnn>(precision);
}

}  // namespace echofield::learn::cuda
