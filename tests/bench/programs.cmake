add_executable(bench_parity bench/parity.cpp)
target_link_libraries(bench_parity PRIVATE echofield_learn${variant})

find_package(embree 3 QUIET)
if(embree_FOUND AND NOT ECHOFIELD_CUDA)
  add_executable(bench_traversal EXCLUDE_FROM_ALL bench/traversal.cpp)
  target_link_libraries(bench_traversal PRIVATE echofield_io${variant} embree)
  target_compile_options(bench_traversal PRIVATE -O3)
endif()
