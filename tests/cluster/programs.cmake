if(ECHOFIELD_MPI AND NOT ECHOFIELD_CUDA)
  add_executable(rehearsal EXCLUDE_FROM_ALL cluster/rehearsal.cpp)
  target_link_libraries(rehearsal PRIVATE echofield_workflows${variant})

  add_executable(shard_writes EXCLUDE_FROM_ALL cluster/shard_writes.cpp)
  target_link_libraries(shard_writes PRIVATE echofield_workflows${variant} echofield_hdf5)
endif()
