echofield_find_module(sndfile)
target_link_libraries(echofield_io${variant} PRIVATE PkgConfig::sndfile)
echofield_find_module(soxr)
target_link_libraries(echofield_io${variant} PRIVATE PkgConfig::soxr)
