find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp)
echofield_require(PROTOZERO_INCLUDE_DIR protozero)
target_include_directories(echofield_io${variant} SYSTEM PRIVATE "${PROTOZERO_INCLUDE_DIR}")
