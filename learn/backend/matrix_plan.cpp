#include "learn/backend/matrix_plan.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>

namespace echofield::learn::cuda {
namespace {

constexpr std::uint64_t kMaxWorkspaceBytes = std::uint64_t{32} << 20;

/// Of a packed column-major matrix that is `rows` × `columns` once `transposed` has been applied.
cublasLtMatrixLayout_t new_layout(int rows, int columns, bool transposed) {
  if (transposed) std::swap(rows, columns);
  cublasLtMatrixLayout_t layout = nullptr;
  check(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, rows, columns, rows), "describe a matrix");
  return layout;
}

}  // namespace

void check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(
      fmt::format("cuBLASLt could not {}: {}", action, cublasLtGetStatusString(status)));
}

MatrixDescription::MatrixDescription(const MatrixProduct& p, Precision precision)
    : first(new_layout(p.columns, p.depth, p.b_transposed)),
      second(new_layout(p.depth, p.rows, p.a_transposed)),
      result(new_layout(p.columns, p.rows, false)) {
  cublasLtMatmulDesc_t made = nullptr;
  // Only the compute types named FAST may round their inputs to TF32.
  const cublasComputeType_t type =
      precision == Precision::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  check(cublasLtMatmulDescCreate(&made, type, CUDA_R_32F), "describe a product");
  operation.reset(made);
  const auto turn = [&](cublasLtMatmulDescAttributes_t name, bool transposed) {
    const std::int32_t value = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    check(cublasLtMatmulDescSetAttribute(made, name, &value, sizeof value), "transpose a matrix");
  };
  turn(CUBLASLT_MATMUL_DESC_TRANSA, p.b_transposed);
  turn(CUBLASLT_MATMUL_DESC_TRANSB, p.a_transposed);

  cublasLtMatmulPreference_t wishes = nullptr;
  check(cublasLtMatmulPreferenceCreate(&wishes), "make a preference");
  preference.reset(wishes);
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
    check(cublasLtMatmulPreferenceSetAttribute(wishes, name, &value, sizeof value),
          "set a preference");
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kMaxWorkspaceBytes);
  // A split sum is then finished in a step of its own, in a fixed order.
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  // Unless told, the heuristics assume 256 bytes.
  for (const auto name :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    prefer(name, std::uint32_t{kAlignment});
  }
}

MatrixPlan::MatrixPlan(cublasLtHandle_t handle, const MatrixProduct& product, Precision precision)
    : handle_(handle), description_(product, precision) {
  const MatrixDescription& d = description_;
  int found = 0;
  check(cublasLtMatmulAlgoGetHeuristic(handle, d.operation.get(), d.first.get(), d.second.get(),
                                       d.result.get(), d.result.get(), d.preference.get(), 1,
                                       &choice_, &found),
        "rank its algorithms");
  if (found > 0 && choice_.state == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(
      fmt::format("cuBLASLt has no algorithm to multiply {} x {} by {} x {}; try --device cpu",
                  product.rows, product.depth, product.depth, product.columns));
}

void MatrixPlan::run(const float* a, const float* b, float* c, Workspace& workspace) const {
  for (const float* matrix : {a, b, static_cast<const float*>(c)}) require_aligned(matrix);
  const MatrixDescription& d = description_;
  const float one = 1;
  const float zero = 0;
  check(cublasLtMatmul(handle_, d.operation.get(), &one, b, d.first.get(), a, d.second.get(), &zero,
                       c, d.result.get(), c, d.result.get(), &choice_.algo,
                       workspace.reserve(choice_.workspaceSize), choice_.workspaceSize,
                       kernel_stream()),
        "multiply two matrices");
}

}  // namespace echofield::learn::cuda
