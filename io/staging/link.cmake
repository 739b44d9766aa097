find_path(XXHASH_INCLUDE_DIR xxhash.h)
echofield_require(XXHASH_INCLUDE_DIR xxHash)
target_include_directories(echofield_io${variant} SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
