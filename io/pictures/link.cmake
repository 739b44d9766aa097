echofield_find_module(cairo)
target_link_libraries(echofield_io PRIVATE PkgConfig::cairo)
