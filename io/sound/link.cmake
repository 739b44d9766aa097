pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET GLOBAL sndfile)
target_link_libraries(echofield_io PRIVATE PkgConfig::sndfile)
pkg_check_modules(soxr REQUIRED IMPORTED_TARGET GLOBAL soxr)
target_link_libraries(echofield_io PRIVATE PkgConfig::soxr)
