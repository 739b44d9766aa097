echofield_find(tomlplusplus 3)
target_link_libraries(echofield_io${variant} PRIVATE tomlplusplus::tomlplusplus)
