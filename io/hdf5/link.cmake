set(MPI_CXX_SKIP_MPICXX ON)
echofield_find(MPI COMPONENTS CXX GLOBAL)
set(HDF5_PREFER_PARALLEL ON)
echofield_find(HDF5 1.10 COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "HDF5 was built without MPI. Set HDF5_ROOT, or on Debian run:\n ${echofield_install_line}")
endif()
set(hdf5_libraries ${HDF5_C_HL_LIBRARIES} ${HDF5_C_LIBRARIES})
target_include_directories(echofield_io SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})

# Debian's shared HDF5 loads thirty libraries for reading from S3, each time that a program starts. Its static one
# cannot go into a shared library.
set(debian_hdf5 "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/hdf5/openmpi")
if("${debian_hdf5}/libhdf5.so" IN_LIST hdf5_libraries)
  set(for_programs ${hdf5_libraries})
  list(TRANSFORM for_programs REPLACE "^(${debian_hdf5}/.*)\\.so$" "\\1.a")
  set(hdf5_libraries "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${for_programs},${hdf5_libraries}>")
endif()
target_link_libraries(echofield_io INTERFACE "${hdf5_libraries}" PRIVATE MPI::MPI_CXX)
