# The Spack environment of the CUDA image, which has all else from its distribution.
spack:
  specs:
    - kokkos@4.7.01 +cuda +wrapper +serial +pic ~shared cxxstd=20 cuda_arch=90
  packages:
    all:
      target: [x86_64_v3, aarch64]
  view: false
