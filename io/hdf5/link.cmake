set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX GLOBAL)
set(HDF5_PREFER_PARALLEL ON)
# Debian's shared HDF5 loads thirty libraries for reading from S3, each time that the program starts.
if(NOT DEFINED HDF5_USE_STATIC_LIBRARIES AND NOT HDF5_ROOT AND NOT DEFINED ENV{HDF5_ROOT}
   AND EXISTS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/hdf5/openmpi/libhdf5.a")
  set(HDF5_USE_STATIC_LIBRARIES ON)
endif()
find_package(HDF5 1.10 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "HDF5 was built without MPI. Install libhdf5-openmpi-dev, or set HDF5_ROOT.")
endif()
target_include_directories(echofield_io SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
target_link_libraries(echofield_io PRIVATE ${HDF5_C_LIBRARIES} MPI::MPI_CXX)
