pkg_check_modules(libmysofa REQUIRED IMPORTED_TARGET GLOBAL libmysofa)
target_link_libraries(echofield_io PRIVATE PkgConfig::libmysofa)
find_file(ECHOFIELD_KEMAR MIT_KEMAR_normal_pinna.sofa PATH_SUFFIXES share/libmysofa REQUIRED
          DOC "The default head, which libmysofa installs")
set_source_files_properties(sofa/sofa.cpp PROPERTIES COMPILE_DEFINITIONS
  "ECHOFIELD_KEMAR=\"${ECHOFIELD_KEMAR}\"")
