add_subdirectory(cuda)
echofield_find(Threads)

if(ECHOFIELD_CUDA)
  echofield_library(learn EXCLUDE "/learn/(cuda/[^/]+|backend/onednn\\.cpp)$")
  target_link_libraries(echofield_learn PRIVATE echofield_cuda)
else()
  # oneDNN's own CMake package asks for OpenCL, which nothing here uses.
  find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp)
  echofield_require(DNNL_INCLUDE_DIR oneDNN)
  find_library(DNNL_LIBRARY dnnl)
  echofield_require(DNNL_LIBRARY oneDNN)
  echofield_find(OpenMP COMPONENTS CXX)

  echofield_library(learn EXCLUDE "/learn/cuda/[^/]+$")
  target_include_directories(echofield_learn SYSTEM PRIVATE "${DNNL_INCLUDE_DIR}")
  target_link_libraries(echofield_learn PRIVATE "${DNNL_LIBRARY}" OpenMP::OpenMP_CXX)
endif()
target_link_libraries(echofield_learn PUBLIC echofield_sim PRIVATE Threads::Threads)
