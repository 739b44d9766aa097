echofield_find(nlohmann_json 3)
echofield_find_module(draco)
echofield_find_module(pugixml)
target_link_libraries(echofield_io PRIVATE nlohmann_json::nlohmann_json PkgConfig::draco PkgConfig::pugixml)
