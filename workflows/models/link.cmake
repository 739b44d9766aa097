# Builds the shipped models into the program. Their hashes tell ccache, which does not see .incbin.
file(GLOB model_files "${CMAKE_CURRENT_LIST_DIR}/*.h5")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${model_files})
set(model_hashes "")
foreach(model_file IN LISTS model_files)
  file(MD5 "${model_file}" model_hash)
  string(APPEND model_hashes "${model_hash}")
endforeach()
set_source_files_properties(library/models/models.cpp PROPERTIES
  COMPILE_DEFINITIONS "ECHOFIELD_MODELS=\"${CMAKE_CURRENT_LIST_DIR}\""
  COMPILE_OPTIONS "-frandom-seed=${model_hashes}")
