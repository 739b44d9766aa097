# With CMAKE_UNITY_BUILD the sources of one folder are compiled as one. That takes little more than half the time, and
# needs their private names to differ.
function(echofield_unite_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${name}")
  endforeach()
endfunction()

# echofield_library(NAME [EXCLUDE regex]) makes the target echofield_NAME from this folder's sources.
#
# Only files named *_kernels.cpp see Kokkos, and only they go through nvcc in a CUDA build.
function(echofield_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  set(kernels ${sources})
  list(FILTER kernels INCLUDE REGEX "_kernels\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "_kernels\\.cpp$")

  add_library(echofield_${name}${variant} STATIC ${sources})
  echofield_unite_by_folder(echofield_${name}${variant} ${sources})
  if(ECHOFIELD_SANITIZE AND name MATCHES "^(io|workflows)$")
    # Their tests are short, and instrumented code is slow to optimise.
    target_compile_options(echofield_${name}${variant} PRIVATE -O0)
  endif()
  target_include_directories(echofield_${name}${variant} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(echofield_${name}${variant} PUBLIC fmt::fmt)
  if(kernels)
    echofield_kernels(echofield_${name}${variant} ${kernels})
  endif()
endfunction()

# Compiles sources against Kokkos into a target, without passing Kokkos's flags to its other files.
function(echofield_kernels target)
  add_library(${target}_kernels OBJECT ${ARGN})
  echofield_unite_by_folder(${target}_kernels ${ARGN})
  target_include_directories(${target}_kernels PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target}_kernels PRIVATE Kokkos::kokkos)
  if(ECHOFIELD_CUDA)
    # Kokkos swaps the compiler for nvcc only if no other launcher stands before it.
    set_target_properties(${target}_kernels PROPERTIES CXX_COMPILER_LAUNCHER "")
    set(options_file "${PROJECT_SOURCE_DIR}/cmake/nvcc-options.txt")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${options_file}")
    file(STRINGS "${options_file}" options REGEX "^-")
    list(TRANSFORM options PREPEND "SHELL:")
    target_compile_options(${target}_kernels PRIVATE ${options})
  elseif(NOT ECHOFIELD_SANITIZE)
    target_compile_options(${target}_kernels PRIVATE $<$<CONFIG:Release>:-O3>)
  endif()
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_kernels>)
  target_link_libraries(${target} PUBLIC $<LINK_ONLY:Kokkos::kokkos>)
endfunction()
