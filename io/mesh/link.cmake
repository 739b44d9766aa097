echofield_find_module(assimp)
target_link_libraries(echofield_io PRIVATE PkgConfig::assimp)
