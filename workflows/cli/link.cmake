echofield_find(Boost 1.71 CONFIG COMPONENTS program_options)
echofield_find(nlohmann_json 3)
target_link_libraries(echofield${variant} PRIVATE Boost::program_options nlohmann_json::nlohmann_json)

set(module_name "echofield-${PROJECT_VERSION}-avx512")
if(variant)
  set_target_properties(echofield${variant} PROPERTIES PREFIX "" OUTPUT_NAME ${module_name}
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  target_link_options(echofield${variant} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/module.map")
  add_dependencies(echofield echofield${variant})
elseif(echofield_probes_processor)
  target_sources(echofield PRIVATE runtime/processor.c)
  set_source_files_properties(runtime/processor.c PROPERTIES COMPILE_DEFINITIONS ECHOFIELD_GUARDS_PROGRAM)
  if(echofield_has_avx512_variant)
    set_source_files_properties(cli/vectors.cpp PROPERTIES COMPILE_DEFINITIONS
      "ECHOFIELD_AVX512_MODULE=\"${module_name}.so\"")
    set_target_properties(echofield PROPERTIES BUILD_RPATH "$ORIGIN;${PROJECT_BINARY_DIR}")
  endif()
endif()
