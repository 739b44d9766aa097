echofield_library(sim)
target_link_libraries(echofield_sim${variant} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
