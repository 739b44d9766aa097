# Host code for NVIDIA's libraries. It is built wherever they are found, but only a CUDA build
# links it into the program. CUDNN_ROOT and NCCL_ROOT name copies outside the toolkit.
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  foreach(library CUDNN NCCL)
    string(TOLOWER ${library} name)
    set(roots ${${library}_ROOT} $ENV{${library}_ROOT})
    find_path(${library}_INCLUDE_DIR ${name}.h HINTS ${roots} ${CUDAToolkit_INCLUDE_DIRS}
              PATH_SUFFIXES include)
    find_library(${library}_LIBRARY ${name} HINTS ${roots} ${CUDAToolkit_LIBRARY_DIR}
                 PATH_SUFFIXES lib lib64)
  endforeach()
endif()
if(CUDNN_INCLUDE_DIR AND EXISTS "${CUDNN_INCLUDE_DIR}/cudnn_version.h")
  file(STRINGS "${CUDNN_INCLUDE_DIR}/cudnn_version.h" cudnn_major REGEX "^#define CUDNN_MAJOR ")
  string(REGEX MATCH "[0-9]+" cudnn_major "${cudnn_major}")
endif()

if(NOT (CUDNN_LIBRARY AND cudnn_major GREATER_EQUAL 9 AND TARGET CUDA::cublasLt))
  if(ECHOFIELD_CUDA)
    message(FATAL_ERROR "A CUDA build needs cuBLASLt and cuDNN 9 or later. Set CUDNN_ROOT to a copy.")
  endif()
  return()
endif()

add_library(echofield_cuda${variant} STATIC runtime.cpp ../backend/convolution_plan.cpp ../backend/cudnn.cpp
                                  ../backend/descriptor.cpp ../backend/matrix_plan.cpp)
set_target_properties(echofield_cuda${variant} PROPERTIES EXCLUDE_FROM_ALL ON)
target_include_directories(echofield_cuda${variant} SYSTEM PUBLIC "${CUDNN_INCLUDE_DIR}")
target_link_libraries(echofield_cuda${variant} PUBLIC echofield_sim${variant} "${CUDNN_LIBRARY}" CUDA::cublasLt CUDA::cudart)

if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  target_sources(echofield_cuda${variant} PRIVATE ../train/nccl.cpp)
  target_include_directories(echofield_cuda${variant} SYSTEM PRIVATE "${NCCL_INCLUDE_DIR}")
  target_link_libraries(echofield_cuda${variant} PRIVATE "${NCCL_LIBRARY}")
  target_compile_definitions(echofield_cuda${variant} PUBLIC ECHOFIELD_NCCL)
elseif(ECHOFIELD_CUDA)
  message(STATUS "NCCL was not found, so gradients will be summed on the host. Set NCCL_ROOT to a copy.")
endif()
