# The targets echofield_mpi, which is empty in a build without MPI, and echofield_hdf5.

add_library(echofield_mpi INTERFACE)
if(ECHOFIELD_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  echofield_find(MPI COMPONENTS CXX)
  target_link_libraries(echofield_mpi INTERFACE MPI::MPI_CXX)
  target_compile_definitions(echofield_mpi INTERFACE ECHOFIELD_MPI)
endif()

set(HDF5_PREFER_PARALLEL ${ECHOFIELD_MPI})
set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ON)
echofield_find(HDF5 1.10.7 COMPONENTS C HL)
if(ECHOFIELD_MPI AND NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "HDF5 was built without MPI. Set HDF5_ROOT to one with it, or give -DECHOFIELD_MPI=OFF.")
elseif(HDF5_IS_PARALLEL AND NOT ECHOFIELD_MPI)
  message(FATAL_ERROR "HDF5 was built for MPI. Set HDF5_ROOT to one without it, or give -DECHOFIELD_MPI=ON.")
endif()
set(hdf5_libraries ${HDF5_C_HL_LIBRARIES} ${HDF5_C_LIBRARIES})
add_library(echofield_hdf5 INTERFACE)
target_include_directories(echofield_hdf5 SYSTEM INTERFACE ${HDF5_C_INCLUDE_DIRS})

# Debian's shared HDF5 loads thirty libraries for reading from S3, each time that a program starts. Its static one
# cannot go into a shared library, so the program lends it to its module for AVX-512.
set(debian_hdf5 "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/hdf5/openmpi")
if("${debian_hdf5}/libhdf5.so" IN_LIST hdf5_libraries)
  set(for_programs ${hdf5_libraries})
  list(TRANSFORM for_programs REPLACE "^(${debian_hdf5}/.*)\\.so$" "\\1.a")
  set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  set(is_module "$<STREQUAL:$<TARGET_PROPERTY:NAME>,echofield_avx512>")
  set(hdf5_libraries "$<IF:${is_program},${for_programs},$<$<NOT:${is_module}>:${hdf5_libraries}>>")
  target_link_options(echofield_hdf5 INTERFACE "$<${is_program}:LINKER:--export-dynamic-symbol=H5*>")
endif()
target_link_libraries(echofield_hdf5 INTERFACE "${hdf5_libraries}" echofield_mpi)
