echofield_find_module(cairo)
echofield_find_module(zlib)
target_link_libraries(echofield_io PRIVATE PkgConfig::cairo PkgConfig::zlib)
