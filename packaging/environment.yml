# Compilers and libraries for a build without root: see docs/install.md.
name: echofield
channels: [conda-forge, nodefaults]
dependencies:
  - gcc_linux-64
  - gxx_linux-64
  - cmake
  - ninja
  - pkg-config
  - python=3.13
  - openmpi
  - hdf5=*=mpi_openmpi*
  - onednn=*=omp*
  - cairo
  - expat
  - freetype
  - xorg-xorgproto
  - catch2
  - draco
  - fmt
  - libboost-devel
  - libsndfile
  - libutf8proc
  - nlohmann_json
  - pugixml
  - soxr
  - tomlplusplus
  - xxhash
  - zlib
variables:
  ECHOFIELD_OWN_LIBRARIES: "1"
