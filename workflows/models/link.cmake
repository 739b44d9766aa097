# Builds the shipped model into the program. Its hash tells ccache, which does not see .incbin.
set(heatmap_model "${CMAKE_CURRENT_LIST_DIR}/heatmap.h5")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${heatmap_model}")
file(SHA256 "${heatmap_model}" heatmap_model_hash)
set_source_files_properties(heatmap/shipped.cpp PROPERTIES
  COMPILE_DEFINITIONS "ECHOFIELD_HEATMAP_MODEL=\"${heatmap_model}\""
  COMPILE_OPTIONS "-frandom-seed=${heatmap_model_hash}")
