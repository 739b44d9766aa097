echofield_find_module(libutf8proc)
target_link_libraries(echofield_io${variant} PRIVATE PkgConfig::libutf8proc)
