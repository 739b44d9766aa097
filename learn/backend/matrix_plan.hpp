#pragma once

#include <cublasLt.h>

#include "learn/backend/backend.hpp"
#include "learn/cuda/runtime.hpp"

namespace echofield::learn::cuda {

/// Throws unless `status` is success. `action` completes "cuBLASLt could not ...".
void check(cublasStatus_t status, const char* action);

/// A product as cuBLASLt sees it. Its matrices are column-major, so a row-major one reads as its
/// transpose, and C = A B is asked for as Cᵀ = Bᵀ Aᵀ: `first` is B, and `second` is A.
struct MatrixDescription {
  MatrixDescription(const MatrixProduct& product, Precision precision);

  Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> operation;
  Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy> first, second, result;
  Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> preference;
};

/// One product, with the algorithm that cuBLASLt's heuristics put first.
class MatrixPlan {
 public:
  MatrixPlan(cublasLtHandle_t handle, const MatrixProduct& product, Precision precision);

  /// On the kernels' stream.
  void run(const float* a, const float* b, float* c, Workspace& workspace) const;

 private:
  cublasLtHandle_t handle_;
  MatrixDescription description_;
  cublasLtMatmulHeuristicResult_t choice_{};
};

}  // namespace echofield::learn::cuda
