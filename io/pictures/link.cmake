pkg_check_modules(cairo REQUIRED IMPORTED_TARGET GLOBAL cairo)
target_link_libraries(echofield_io PRIVATE PkgConfig::cairo)
