add_library(gate MODULE cli/gate.cpp)
target_link_libraries(gate PRIVATE ${CMAKE_DL_LIBS})
