set_source_files_properties(dataset/version.cpp PROPERTIES COMPILE_DEFINITIONS
  "ECHOFIELD_VERSION=\"${PROJECT_VERSION}\"")
