echofield_find(OpenMP COMPONENTS CXX)
target_link_libraries(echofield_workflows${variant} PRIVATE echofield_mpi OpenMP::OpenMP_CXX)

if("OPENMP" IN_LIST Kokkos_DEVICES OR "THREADS" IN_LIST Kokkos_DEVICES)
  set(kernels_use_threads true)
else()
  set(kernels_use_threads false)
endif()
set_source_files_properties(runtime/launch.cpp PROPERTIES COMPILE_DEFINITIONS
  "ECHOFIELD_KERNELS_USE_THREADS=${kernels_use_threads}")
set_source_files_properties(runtime/driver.cpp PROPERTIES COMPILE_DEFINITIONS
  "ECHOFIELD_CUDA_MAJOR=${echofield_cuda_major};ECHOFIELD_CUDA_ARCHITECTURE=${echofield_cuda_architecture}")
