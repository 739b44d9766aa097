add_executable(bench_train_step bench/train_step.cpp)
target_link_libraries(bench_train_step PRIVATE echofield_learn${variant})

if(TARGET echofield_cuda${variant})
  # What NVIDIA's libraries can show without a driver.
  add_executable(test_learn_plans learn/cuda/plans_gpu.cpp)
  target_link_libraries(test_learn_plans PRIVATE test_main echofield_learn${variant} echofield_cuda${variant})
  target_compile_options(test_learn_plans PRIVATE -O1)
  add_test(NAME learn_plans COMMAND test_learn_plans)
endif()

if(NOT ECHOFIELD_CUDA)
  if(TARGET echofield_cuda${variant})
    # They cannot run here, but are compiled and linted.
    add_library(learn_gpu_sources OBJECT learn/cuda/streams_gpu.cpp learn/cuda/with_gpu.cpp)
    target_link_libraries(learn_gpu_sources PRIVATE Catch2::Catch2 echofield_cuda${variant})
    target_compile_options(learn_gpu_sources PRIVATE -O0)
  endif()
  add_test(NAME learn_gpu COMMAND sh -c "echo 'this build has no CUDA'; exit 77")
  set_tests_properties(learn_gpu PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

# Here test_learn runs the conformance suite on cuDNN, and this program tests the streams and NCCL.
add_executable(test_learn_gpu learn/cuda/streams_gpu.cpp)
target_link_libraries(test_learn_gpu PRIVATE test_main echofield_learn${variant} echofield_cuda${variant})
add_test(NAME learn_gpu COMMAND test_learn_gpu)

# No program linked to CUDA Kokkos starts without a driver, so one that is not starts them.
add_executable(with_gpu learn/cuda/with_gpu.cpp)
target_link_libraries(with_gpu PRIVATE CUDA::cudart_static)
foreach(name sim learn io workflows learn_plans learn_gpu)
  set_target_properties(test_${name} PROPERTIES CROSSCOMPILING_EMULATOR
                        "${CMAKE_CURRENT_BINARY_DIR}/with_gpu")
  add_dependencies(test_${name} with_gpu)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
