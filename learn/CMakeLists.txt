add_subdirectory(cuda)
set(needs_cuda "cuda/[^/]+|backend/(convolution_plan|cudnn|descriptor|matrix_plan)|train/nccl")

if(ECHOFIELD_CUDA)
  echofield_library(learn EXCLUDE "/learn/(${needs_cuda}|backend/onednn)\\.cpp$")
  target_link_libraries(echofield_learn${variant} PRIVATE echofield_cuda${variant})
else()
  # oneDNN's own CMake package asks for OpenCL, which nothing here uses.
  find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp)
  echofield_require(DNNL_INCLUDE_DIR oneDNN)
  find_library(DNNL_LIBRARY dnnl)
  echofield_require(DNNL_LIBRARY oneDNN)
  echofield_find(OpenMP COMPONENTS CXX)

  echofield_library(learn EXCLUDE "/learn/(${needs_cuda})\\.cpp$")
  target_include_directories(echofield_learn${variant} SYSTEM PRIVATE "${DNNL_INCLUDE_DIR}")
  target_link_libraries(echofield_learn${variant} PRIVATE "${DNNL_LIBRARY}" OpenMP::OpenMP_CXX)
endif()
target_link_libraries(echofield_learn${variant} PUBLIC echofield_sim${variant})
