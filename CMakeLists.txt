cmake_minimum_required(VERSION 3.25)
project(echofield VERSION 0.1.0 LANGUAGES C CXX)

option(ECHOFIELD_NATIVE "Use every instruction of the processor that builds" ON)
option(ECHOFIELD_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(ECHOFIELD_CUDA "Build for the GPU, with a Kokkos that has the CUDA back end" OFF)
option(ECHOFIELD_EMULATE_GPU "For tests: give kernels their GPU shapes, and memory of their own" OFF)
option(ECHOFIELD_TESTS "Build the tests" ON)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Compiler)
include(Dependencies)
include(Targets)

add_subdirectory(sim)
add_subdirectory(learn)
add_subdirectory(io)
add_subdirectory(workflows)

if(ECHOFIELD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
