add_executable(bench_parity bench/parity.cpp)
target_link_libraries(bench_parity PRIVATE echofield_learn)
