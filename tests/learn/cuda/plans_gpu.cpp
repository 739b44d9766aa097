// What cuDNN and cuBLASLt can show with no driver. Given the properties of a GPU, cuDNN ranks its
// engines and builds plans for it; only running them needs the GPU itself.

#include <set>

#include "learn/backend/convolution_plan.hpp"
#include "learn/backend/cudnn.hpp"
#include "learn/backend/matrix_plan.hpp"
#include "learn/heatmap/features.hpp"
#include "learn/heatmap/unet.hpp"
#include "learn/train/nccl.hpp"
#include "tests/learn/backend/problems.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;
using namespace echofield::learn::cuda;
using Numbers = std::vector<std::int64_t>;

namespace {

Numbers numbers(const Descriptor& descriptor, Descriptor::Name name) {
  return descriptor.values<std::int64_t>(name, CUDNN_TYPE_INT64, 4);
}

/// A matrix as cuBLASLt would read it, going by its descriptors alone.
struct ColumnMajor {
  std::uint64_t rows = 0, columns = 0;
  std::int64_t leading = 0;
  std::int32_t turn = CUBLAS_OP_N;

  explicit ColumnMajor(cublasLtMatrixLayout_t layout) {
    std::int32_t order = -1;
    const auto get = [&](cublasLtMatrixLayoutAttribute_t name, auto& value) {
      std::size_t written = 0;
      check(cublasLtMatrixLayoutGetAttribute(layout, name, &value, sizeof value, &written), "read");
    };
    get(CUBLASLT_MATRIX_LAYOUT_ROWS, rows);
    get(CUBLASLT_MATRIX_LAYOUT_COLS, columns);
    get(CUBLASLT_MATRIX_LAYOUT_LD, leading);
    get(CUBLASLT_MATRIX_LAYOUT_ORDER, order);
    REQUIRE(order == CUBLASLT_ORDER_COL);
  }
  ColumnMajor(cublasLtMatrixLayout_t layout, cublasLtMatmulDesc_t operation,
              cublasLtMatmulDescAttributes_t name)
      : ColumnMajor(layout) {
    std::size_t written = 0;
    check(cublasLtMatmulDescGetAttribute(operation, name, &turn, sizeof turn, &written), "read");
    if (turn == CUBLAS_OP_T) std::swap(rows, columns);
  }
  std::int64_t at(int row, int column) const {
    return turn == CUBLAS_OP_T ? row * leading + column : column * leading + row;
  }
};

}  // namespace

TEST_CASE("cuBLASLt is told to multiply the elements that a row-major product does") {
  const MatrixProduct p{GENERATE(1, 5), 3, 7, GENERATE(false, true), GENERATE(false, true)};
  const MatrixDescription d(p, Precision::fp32);
  const ColumnMajor b(d.first.get(), d.operation.get(), CUBLASLT_MATMUL_DESC_TRANSA);
  const ColumnMajor a(d.second.get(), d.operation.get(), CUBLASLT_MATMUL_DESC_TRANSB);
  const ColumnMajor c(d.result.get());
  REQUIRE(std::vector{b.rows, b.columns, a.columns} == std::vector{c.rows, a.rows, c.columns});
  REQUIRE(std::vector{c.columns, c.rows, a.rows} == std::vector<std::uint64_t>{1U * p.rows, 3, 7});
  for (int i = 0; i < p.rows; ++i) {
    for (int j = 0; j < p.columns; ++j) {
      for (int k = 0; k < p.depth; ++k) {
        REQUIRE(c.at(j, i) == i * p.columns + j);
        REQUIRE(b.at(j, k) == (p.b_transposed ? j * p.depth + k : k * p.columns + j));
        REQUIRE(a.at(k, i) == (p.a_transposed ? k * p.rows + i : i * p.depth + k));
      }
    }
  }
}

TEST_CASE("cuBLASLt may round to TF32 only when that is asked for") {
  const auto type_for = [](Precision precision) {
    const MatrixDescription d({5, 3, 7}, precision);
    std::int32_t type = 0;
    std::size_t written = 0;
    check(cublasLtMatmulDescGetAttribute(d.operation.get(), CUBLASLT_MATMUL_DESC_COMPUTE_TYPE,
                                         &type, sizeof type, &written),
          "read");
    return type;
  };
  CHECK(type_for(Precision::fp32) == CUBLAS_COMPUTE_32F);
  CHECK(type_for(Precision::tf32) == CUBLAS_COMPUTE_32F_FAST_TF32);
}

TEST_CASE("engines that round floats, or whose bits vary, are passed over") {
  const auto allows = [](cudnnBackendNumericalNote_t note, Precision precision) {
    return is_faithful(std::array{CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP, note}, precision);
  };
  CHECK(is_faithful({}, Precision::fp32));
  CHECK(allows(CUDNN_NUMERICAL_NOTE_TENSOR_CORE, Precision::bf16));
  CHECK(allows(CUDNN_NUMERICAL_NOTE_TENSOR_CORE, Precision::tf32));
  CHECK_FALSE(allows(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, Precision::tf32));
  CHECK_FALSE(allows(CUDNN_NUMERICAL_NOTE_TENSOR_CORE, Precision::fp32));
  CHECK_FALSE(allows(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, Precision::fp32));
  CHECK_FALSE(allows(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, Precision::bf16));
}

TEST_CASE("cuDNN takes a convolution's addresses, which must be aligned") {
  alignas(256) std::array<char, 512> memory{};
  CHECK_NOTHROW(bind_addresses(&memory[16], &memory[32], &memory[48], &memory[256]));
  CHECK_THROWS_WITH(bind_addresses(&memory[16], &memory[40], &memory[48], nullptr),
                    ContainsSubstring("not aligned"));

  Workspace workspace;
  for (const std::size_t bytes : {0, 1, 1000, 10}) {
    void* start = workspace.reserve(bytes);
    CHECK(start != nullptr);
    CHECK(reinterpret_cast<std::uintptr_t>(start) % 256 == 0);
  }
}

TEST_CASE("the back end starts where there is a GPU, and elsewhere says why not") {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) == cudaSuccess) {
    CHECK(cudnn_backend(Precision::fp32)->name() == "cuDNN");
  } else {
    CHECK_THROWS_WITH(cudnn_backend(Precision::fp32),
                      ContainsSubstring("CUDA could not find a GPU: "));
#ifdef ECHOFIELD_NCCL
    CHECK_THROWS_WITH(nccl_allreduce({}), ContainsSubstring("CUDA could not find a GPU: "));
#endif
  }
}

#if CUDNN_VERSION >= 91100  // the first that takes properties as text

namespace {

constexpr std::array kPasses{ConvolutionPass::forward, ConvolutionPass::data_gradient,
                             ConvolutionPass::weight_gradient};

struct Gpu {
  const char* name;
  int version, processors, shared_kib, threads, blocks, cache_mib;
};
constexpr Gpu kH100{"NVIDIA H100 80GB HBM3", 900, 132, 227, 2048, 32, 50};
constexpr Gpu kA100{"NVIDIA A100-SXM4-80GB", 800, 108, 163, 2048, 32, 40};

Descriptor properties_of(const Gpu& gpu) {
  const std::string text = fmt::format(
      R"({{"deviceName": "{}", "deviceVer": {}, "multiProcessorCount": {},
      "maxSharedMemoryPerBlockOptin": {}, "maxThreadsPerSM": {}, "maxCtasPerSM": {},
      "l2CacheSize": {}, "maxGridSize": [2147483647, 65535, 65535], "maxBlockSize": [1024, 1024, 64],
      "regsPerBlock": 65536, "warpSize": 32, "maxSharedMemoryPerBlock": 49152,
      "reservedSharedMemoryPerBlock": 1024, "maxRegistersPerSM": 65536, "maxThreadsPerBlock": 1024,
      "pciDeviceId": 0, "isTccDriver": 0, "supportCoopLaunch": 1, "totalGlobalMem": 85000000000,
      "smClockRateKHz": 1700000, "memClockRateKHz": 2000000, "cudaDeviceId": 0, "driverVer": {}}})",
      gpu.name, gpu.version, gpu.processors, gpu.shared_kib << 10, gpu.threads, gpu.blocks,
      gpu.cache_mib << 20, CUDART_VERSION);
  Descriptor properties(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
  properties.set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::ssize(text) + 1,
                 text.c_str());
  properties.finalize("read a GPU's properties");
  return properties;
}

bool any_plan(const ConvolutionPlan& /*plan*/) { return true; }

/// Notes what a network asks for, and computes nothing.
struct Recorder final : Backend {
  std::set<std::pair<ConvolutionProblem, ConvolutionPass>> asked;

  std::string_view name() const override { return "recorder"; }
  std::string obstacle_to(Precision) const override { return {}; }
  void run(const ConvolutionProblem& p, ConvolutionPass pass, const void* x, const void* w,
           const void* y) override {
    for (const void* address : {x, w, y}) require_aligned(address);
    asked.emplace(p, pass);
  }
  void multiply(const MatrixProduct&, const float* a, const float* b, float* c) override {
    for (const float* address : {a, b, static_cast<const float*>(c)}) require_aligned(address);
  }
};

}  // namespace

TEST_CASE("cuDNN is told of NHWC images and KRSC weights") {
  const ConvolutionGraph g({}, {{2, 9, 12, 10}, 6, 3, 2, 1, 2}, GENERATE(from_range(kPasses)));
  CHECK(numbers(g.input, CUDNN_ATTR_TENSOR_DIMENSIONS) == Numbers{2, 10, 9, 12});
  CHECK(numbers(g.input, CUDNN_ATTR_TENSOR_STRIDES) == Numbers{1080, 1, 120, 10});
  CHECK(numbers(g.weights, CUDNN_ATTR_TENSOR_DIMENSIONS) == Numbers{6, 5, 3, 3});
  CHECK(numbers(g.weights, CUDNN_ATTR_TENSOR_STRIDES) == Numbers{45, 1, 15, 5});
  CHECK(numbers(g.output, CUDNN_ATTR_TENSOR_DIMENSIONS) == Numbers{2, 6, 5, 6});
  CHECK(numbers(g.output, CUDNN_ATTR_TENSOR_STRIDES) == Numbers{180, 1, 36, 6});
}

TEST_CASE("cuDNN itself checks the shapes of an operation") {
  const ConvolutionGraph g({}, {{2, 9, 12, 8}, 8, 3, 2, 1, 1}, ConvolutionPass::forward);
  const ConvolutionGraph other({}, {{2, 9, 12, 8}, 8, 3, 1, 1, 1}, ConvolutionPass::forward);
  const auto status_with = [&](const Descriptor& output) {
    Descriptor operation(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR);
    operation.set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, g.input);
    operation.set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, g.weights);
    operation.set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, output);
    operation.set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, g.convolution);
    return operation.try_finalize();
  };
  CHECK(status_with(g.output) == CUDNN_STATUS_SUCCESS);
  CHECK_THROWS_WITH(check(status_with(other.output), "agree"), ContainsSubstring("BAD_PARAM"));
}

TEST_CASE("every convolution of the conformance suite has a faithful engine") {
  const Gpu gpu = GENERATE(kH100, kA100);
  const Descriptor properties = properties_of(gpu);
  for (const auto& problem :
       test::conformance_problems(GENERATE(Precision::fp32, Precision::tf32, Precision::bf16))) {
    for (const ConvolutionPass pass : kPasses) {
      CAPTURE(gpu.name, test::describe(problem));
      CHECK_NOTHROW(plan_convolution({nullptr, &properties}, problem, pass, any_plan));
    }
  }
}

TEST_CASE("every convolution of the U-Net has a faithful engine") {
  const Precision precision = GENERATE(Precision::fp32, Precision::tf32, Precision::bf16);
  UNet unet({}, precision);
  unet.network.parameters().initialise(1);
  Recorder recorder;
  for (const Shape image : {Shape{8, 64, 64}, Shape{3, 21, 37}, Shape{1, 1, 1}}) {
    unet.network.value(unet.pixels).reshape(image.with_channels(kPixelFeatures));
    unet.network.value(unet.scene).reshape({image.samples, 1, 1, kSceneFeatures});
    unet.network.forward(recorder);
    unet.network.output_gradient();
    unet.network.backward(recorder);
  }
  REQUIRE(recorder.asked.size() > 100);
  const Descriptor properties = properties_of(kH100);
  for (auto [problem, pass] : recorder.asked) {
    problem.precision = precision;
    CHECK_NOTHROW(plan_convolution({nullptr, &properties}, problem, pass, any_plan));
  }
}

TEST_CASE("tf32 puts every pass of a convolution on an H100's tensor cores, and fp32 none") {
  const Descriptor properties = properties_of(kH100);
  const Precision precision = GENERATE(Precision::fp32, Precision::tf32);
  const ConvolutionPlan plan =
      plan_convolution({nullptr, &properties}, {{8, 64, 64, 32}, 32, 3, 1, 1, 1, precision},
                       GENERATE(from_range(kPasses)), any_plan);
  const auto notes =
      plan.configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1)
          .at(0)
          .values<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                               CUDNN_TYPE_NUMERICAL_NOTE,
                                               CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  CHECK((std::ranges::count(notes, CUDNN_NUMERICAL_NOTE_TENSOR_CORE) > 0) ==
        (precision == Precision::tf32));
}

TEST_CASE("engines are tried in the same order every time, and then the error names the problem") {
  const Descriptor properties = properties_of(kH100);
  const auto offered = [&] {
    std::vector<std::size_t> workspaces;
    const auto refuse = [&](const ConvolutionPlan& plan) {
      workspaces.push_back(plan.workspace_bytes);
      return false;
    };
    CHECK_THROWS_WITH(plan_convolution({nullptr, &properties}, {{2, 9, 13, 7}, 32, 3, 1, 1, 1},
                                       ConvolutionPass::weight_gradient, refuse),
                      ContainsSubstring("weight gradient of a 3 x 3 convolution from 7 to 32") &&
                          ContainsSubstring("--device cpu"));
    return workspaces;
  };
  const auto first = offered();
  CHECK(first.size() > 1);
  CHECK(offered() == first);
}

#endif
