find_file(ECHOFIELD_KEMAR MIT_KEMAR_normal_pinna.sofa PATH_SUFFIXES share/libmysofa
          DOC "The default head, which libmysofa installs")
echofield_require(ECHOFIELD_KEMAR "The KEMAR file of libmysofa")
set_source_files_properties(sofa/sofa.cpp PROPERTIES COMPILE_DEFINITIONS
  "ECHOFIELD_KEMAR=\"${ECHOFIELD_KEMAR}\"")
