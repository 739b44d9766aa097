# Language level, warnings and code generation, for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE_PROGRAM}")
endif()

# Whether a multiply and an add fuse depends on inlining, so contraction would let two builds give
# different bits. Kernels ask for fused operations by name.
add_compile_options(-Wall -Wextra -Wno-psabi -ffp-contract=off -fno-math-errno -fno-trapping-math
                    -fno-semantic-interposition)
if(CMAKE_UNITY_BUILD)
  # It takes each included source for a header.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(ECHOFIELD_CUDA)
  add_compile_definitions(ECHOFIELD_CUDA ECHOFIELD_GPU_LAYOUT)
elseif(ECHOFIELD_EMULATE_GPU)
  add_compile_definitions(ECHOFIELD_EMULATE_GPU ECHOFIELD_GPU_LAYOUT)
endif()
if(ECHOFIELD_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
