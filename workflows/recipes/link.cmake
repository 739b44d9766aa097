# Embeds each recipe's text in the program, as an entry {"name", R"toml(text)toml"}.
file(GLOB recipe_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.toml")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipe_files})
set(recipe_entries "")
foreach(recipe_file IN LISTS recipe_files)
  get_filename_component(recipe_name "${recipe_file}" NAME_WLE)
  file(READ "${recipe_file}" recipe_text)
  string(APPEND recipe_entries "{\"${recipe_name}\", R\"toml(${recipe_text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/generated/recipes.inc"
     CONTENT "@recipe_entries@" @ONLY)
target_include_directories(echofield_workflows${variant} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
