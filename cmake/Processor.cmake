# Which processors the build is for. By default on x86-64, all the code is compiled for AVX2 and again for AVX-512, and
# the program picks when it starts: see workflows/cli/vectors.hpp. The second time, `variant` ends every target's name.

set(ECHOFIELD_MARCH "" CACHE STRING "The compiler's -march, such as native, for a build that serves one kind of processor")

set(variant "")
set(echofield_probes_processor OFF)
set(echofield_has_avx512_variant OFF)
set(echofield_march "${ECHOFIELD_MARCH}")
if(NOT ECHOFIELD_MARCH AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(echofield_march x86-64-v3)
  set(echofield_probes_processor ON)
  if(NOT (ECHOFIELD_CUDA OR ECHOFIELD_EMULATE_GPU OR ECHOFIELD_SANITIZE))
    set(echofield_has_avx512_variant ON)
  endif()
endif()

# For the folders that are added from here on. C is compiled for any processor.
macro(echofield_use_variant name march)
  set(variant "${name}")
  get_directory_property(options COMPILE_OPTIONS)
  list(FILTER options EXCLUDE REGEX "-march=")
  if(NOT "${march}" STREQUAL "")
    list(APPEND options "$<$<COMPILE_LANGUAGE:CXX>:-march=${march}>")
  endif()
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
endmacro()

# Test programs hold one variant: the wider, if the machine that builds them can run it.
macro(echofield_use_variant_for_tests)
  include(CheckCSourceRuns)
  check_c_source_runs("int main(void) { return !__builtin_cpu_supports(\"avx512vl\"); }" ECHOFIELD_TESTS_AVX512)
  if(NOT ECHOFIELD_TESTS_AVX512)
    echofield_use_variant("" "${echofield_march}")
  endif()
endmacro()
