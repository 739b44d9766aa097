# Libraries that more than one folder uses. A folder finds its own in its CMakeLists.txt.

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(Kokkos REQUIRED HINTS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/cmake/Kokkos")

if(Kokkos_VERSION VERSION_LESS 4)
  # Debian's target names an include folder that does not exist.
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
endif()
