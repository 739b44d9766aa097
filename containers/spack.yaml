# Everything that a CPU build needs, for a cluster without Debian's packages:
#
#   spack env create echofield containers/spack.yaml && spack env activate echofield
#   spack external find slurm && spack install && cmake --preset default -DECHOFIELD_TESTS=OFF
#
# Take libmysofa, soxr, protozero and Google's Draco from the distribution, or build them with CMake.
# For GPUs, add the Kokkos of kokkos-cuda.yaml, cudnn@9 and nccl, and see docs/gpu.md.
spack:
  specs:
    - "cmake@3.25:"
    - ninja
    - pkgconf
    - kokkos@4.7.01 +serial +pic cxxstd=20
    - openmpi@4.1 schedulers=slurm
    - hdf5 +mpi +hl
    - boost +program_options
    - fmt@9
    - tomlplusplus
    - nlohmann-json
    - onednn
    - libsndfile
    - xxhash
    - pugixml
    - utf8proc
    - zlib
    - cairo +png +pdf +ft +fc
  concretizer:
    unify: true
  view: true
