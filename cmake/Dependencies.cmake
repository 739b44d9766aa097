# Libraries that more than one folder uses. A folder finds its own in its CMakeLists.txt.

echofield_find(PkgConfig)
echofield_find(Threads)
echofield_find(fmt 9)
include(Hdf5)
echofield_find(Kokkos HINTS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/cmake/Kokkos")

if(ECHOFIELD_CUDA AND NOT "CUDA" IN_LIST Kokkos_DEVICES)
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has no CUDA back end. Set Kokkos_ROOT to one that has.")
elseif(NOT ECHOFIELD_CUDA AND "CUDA" IN_LIST Kokkos_DEVICES)
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} is for CUDA. Configure with --preset cuda.")
endif()

if(Kokkos_VERSION VERSION_LESS 4)
  # Debian's target names an include folder that does not exist.
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
endif()
