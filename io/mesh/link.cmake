echofield_find(nlohmann_json 3)
# Draco's pkg-config file has relative paths in some releases.
find_path(DRACO_INCLUDE_DIR draco/compression/decode.h)
echofield_require(DRACO_INCLUDE_DIR Draco)
find_library(DRACO_LIBRARY draco)
echofield_require(DRACO_LIBRARY Draco)
target_include_directories(echofield_io${variant} SYSTEM PRIVATE "${DRACO_INCLUDE_DIR}")
echofield_find_module(pugixml)
target_link_libraries(echofield_io${variant} PRIVATE nlohmann_json::nlohmann_json "${DRACO_LIBRARY}" PkgConfig::pugixml)
