target_include_directories(echofield_io${variant} SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
target_link_libraries(echofield_io${variant} INTERFACE echofield_hdf5 PRIVATE echofield_mpi)
