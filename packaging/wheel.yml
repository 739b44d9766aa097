# What the wheel is built from. It uses the C++ runtime of the system that it runs on, and manylinux_2_34
# promises that of g++ 11. So the compiler, Boost and oneDNN are the last that can do without a later one.
channels: [conda-forge, nodefaults]
dependencies:
  - gcc_linux-64=12
  - gxx_linux-64=12
  - sysroot_linux-64=2.28
  - cmake
  - ninja
  - patchelf
  - pkg-config
  - python=3.10
  - pip
  - hdf5=2.2=nompi*
  - cairo=1.18
  - expat
  - freetype
  - xorg-xorgproto
  - draco=1.5
  - fmt=11
  - libboost-devel=1.82
  - libsndfile=1.2
  - libutf8proc
  - nlohmann_json=3
  - pugixml
  - soxr
  - tomlplusplus=3
  - xxhash
  - zlib
  - pip:
      - auditwheel==6.8.2
      - scikit-build-core==1.2.1
      - onednn-cpu-gomp==2023.2.0
      - onednn-devel-cpu-gomp==2023.2.0
