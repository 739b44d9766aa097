# A program linked to CUDA Kokkos cannot start without a driver. So a CUDA build names its programs
# NAME-cuda, and gets each NAME from an ordinary CPU build of its own, in host/.

# What the worker asks of the driver and the GPU. An emulated build stands in for one like this.
set(echofield_cuda_major 13)
set(echofield_cuda_architecture 90)

if(ECHOFIELD_CUDA)
  set(echofield_cuda_major ${CUDAToolkit_VERSION_MAJOR})
  set(echofield_cuda_architecture ${Kokkos_CUDA_ARCHITECTURES})
  if(NOT echofield_cuda_major OR NOT echofield_cuda_architecture MATCHES "^[0-9]+$")
    message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} does not name its toolkit and one GPU architecture.")
  endif()

  set(ECHOFIELD_HOST_KOKKOS "" CACHE PATH "The prefix of a Kokkos without CUDA; empty for the system's")
  set(host_settings
      "-DKokkos_ROOT:PATH=${ECHOFIELD_HOST_KOKKOS}"
      # A module or Spack puts the CUDA one on the search path.
      "-DCMAKE_IGNORE_PATH:PATH=${Kokkos_DIR}"
      "-DCMAKE_CXX_COMPILER:FILEPATH=${CMAKE_CXX_COMPILER}")
  get_cmake_property(shared CACHE_VARIABLES)
  list(FILTER shared INCLUDE REGEX "_ROOT$|^ECHOFIELD_(KEMAR|MARCH|MPI|TESTS)$|^MPI_C(XX)?_COMPILER$|\
^(DNNL|PROTOZERO)_|^CMAKE_(BUILD_TYPE|C_COMPILER|CXX_FLAGS.*|PREFIX_PATH|TOOLCHAIN_FILE)$")
  list(REMOVE_ITEM shared CMAKE_ROOT Kokkos_ROOT)
  foreach(name IN LISTS shared)
    list(APPEND host_settings "-D${name}:STRING=${${name}}")
  endforeach()

  set(programs echofield)
  if(ECHOFIELD_TESTS)
    list(APPEND programs gpu_compare)
  endif()
  set(host_files ${programs})
  if(echofield_probes_processor)
    list(APPEND host_files echofield-${PROJECT_VERSION}-avx512.so)
  endif()
  include(ExternalProject)
  ExternalProject_Add(echofield_host
    SOURCE_DIR "${PROJECT_SOURCE_DIR}"
    BINARY_DIR "${PROJECT_BINARY_DIR}/host"
    PREFIX "${PROJECT_BINARY_DIR}/host-steps"
    CMAKE_ARGS --no-warn-unused-cli -UKokkos_DIR
    CMAKE_CACHE_ARGS ${host_settings}
    BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target ${programs}
    INSTALL_COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${host_files} "${PROJECT_BINARY_DIR}"
    BUILD_ALWAYS ON
    USES_TERMINAL_BUILD ON)
endif()

# Puts a program at the top of the build folder; in a CUDA build, as NAME-cuda.
function(echofield_program target)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  if(ECHOFIELD_CUDA)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${target}-cuda)
  endif()
endfunction()
