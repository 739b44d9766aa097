target_link_libraries(echofield_workflows PRIVATE MPI::MPI_CXX)
