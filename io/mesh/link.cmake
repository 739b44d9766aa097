pkg_check_modules(assimp REQUIRED IMPORTED_TARGET GLOBAL assimp)
target_link_libraries(echofield_io PRIVATE PkgConfig::assimp)
