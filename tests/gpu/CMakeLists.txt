add_executable(gpu_compare compare.cpp)
echofield_program(gpu_compare)
echofield_find(nlohmann_json 3)
target_link_libraries(gpu_compare PRIVATE echofield_workflows nlohmann_json::nlohmann_json)

# Found only by tests that put its folder in LD_LIBRARY_PATH.
add_library(mock_driver SHARED mock_driver.cpp)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/mock")

# Loaded through KOKKOS_PROFILE_LIBRARY.
add_library(gpu_counter MODULE counter.cpp)
set_target_properties(gpu_counter PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
