# Everything that the build needs, for a machine with no CUDA toolkit. scripts/run and scripts/test
# create it in build/env. CUDA 12 rather than 13, so that drivers older than 580 work too.
name: tilewright
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=13
  - binutils
  - cmake>=3.25
  - make
  - cuda-version>=12.8,<13
  - cuda-nvcc  # CMake finds the toolkit through it, and it builds users' programs.
  - cuda-cudart-dev
  - cuda-cupti-dev
  - cuda-nvrtc-dev
  - cuda-nvtx-dev
  - libcublas-dev
  - libcusparse-dev
  - libnvjitlink-dev
  - openblas
  - nlohmann_json
  - cli11
  - fmt
  - eigen
  - zlib
  - gtest
  - gmock
  - benchmark
  - openmpi=4.1
