# shellcheck shell=bash
# The set-up that the other scripts share. It uses the network only when something is missing.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$root/build
export CCACHE_BASEDIR=$root # So that a checkout in another folder shares the cache.

fail() {
  echo "tilewright: $*" >&2
  exit 1
}

has_command() { command -v "$1" >/dev/null; }

# at_least VERSION LEAST
at_least() { printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

has_header() {
  "${CXX:-g++}" -E -x c++ - &>/dev/null <<END
#if !__has_include(<$1>)
#error
#endif
END
}

# Prints a Debian package and what it provides on each line. The package database is not asked,
# because a tool or library may as well come from pip or from source.
missing_for_build() {
  at_least "$("${CXX:-g++}" -dumpversion 2>/dev/null)" 12 || echo "g++ (12 or newer)"
  at_least "$(cmake --version 2>/dev/null | grep -Eom1 '[0-9]+\.[0-9]+')" 3.25 ||
    echo "cmake (3.25 or newer)"
  has_command make || has_command ninja || echo "make (or ninja)"
  has_command readelf || echo "binutils (readelf)"
  local package header
  while read -r package header; do
    has_header "$header" || echo "$package ($header)"
  done <<END
nlohmann-json3-dev nlohmann/json.hpp
libcli11-dev CLI/CLI.hpp
libfmt-dev fmt/format.h
libeigen3-dev eigen3/Eigen/Core
zlib1g-dev zlib.h
libopenblas-dev openblas_config.h
libgtest-dev gtest/gtest.h
libgmock-dev gmock/gmock.h
libbenchmark-dev benchmark/benchmark.h
END
}

missing_for_mpi() {
  has_command mpirun || echo "openmpi-bin (mpirun)"
  mpicc -E -include mpi.h -x c /dev/null &>/dev/null || echo "libopenmpi-dev (mpi.h)"
}

missing_for_ci() {
  has_command ccache || echo "ccache (to build again quickly)"
  has_command git || echo "git (to test FetchContent)"
  has_command jsonschema || echo "python3-jsonschema (to test the schema)"
  has_command chromium || echo "chromium (to test the report)"
  has_command dpkg-shlibdeps || echo "dpkg-dev (to test the .deb)"
  has_command file || echo "file (to test the .deb)"
}

# From version 21, clang-tidy passes over the system's headers, and so is three times as fast.
clang_tidy() { command -v clang-tidy-22 || echo clang-tidy; }

missing_for_quick_lint() { has_command clang-tidy-22 || echo clang-tidy-22; }

missing_for_lint() {
  local tool tidy
  tidy=$(basename "$(clang_tidy)")
  for tool in git clang-format "$tidy" shellcheck; do
    has_command "$tool" || echo "$tool"
  done
  # clang-tidy cannot use GCC's omp.h.
  "$tidy" --checks=misc-static-assert /dev/null -- -x c++ -include omp.h &>/dev/null ||
    echo "libomp${tidy#clang-tidy}-dev (omp.h for clang)"
}

# install_packages LISTER, where LISTER is one of the missing_for_* functions.
install_packages() {
  local missing sudo=()
  mapfile -t missing < <("$1")
  ((${#missing[@]})) || return 0
  echo "Missing packages:"
  printf '  %s\n' "${missing[@]}"

  local packages=("${missing[@]%% *}")
  has_command apt-get ||
    fail "there is no apt-get; install this system's equivalents of: ${packages[*]}"
  if (($(id -u) != 0)); then
    has_command sudo || fail "there is no sudo; run as root: apt-get install ${packages[*]}"
    sudo=(sudo)
  fi
  "${sudo[@]}" apt-get update
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${packages[@]}"

  hash -r
  mapfile -t missing < <("$1")
  ((${#missing[@]} == 0)) ||
    fail "still missing: ${missing[*]}; Debian 12 and Ubuntu 24.04 have packages new enough"
}

# Sets `toolkit` to the first CUDA toolkit that is new enough. Where CUDAToolkit_ROOT is set, no
# other place is tried.
find_toolkit() {
  local nvcc version
  local candidates=("$(command -v nvcc)" "${CUDA_HOME:-}/bin/nvcc" /usr/local/cuda/bin/nvcc)
  [[ -z ${CUDAToolkit_ROOT:-} ]] || candidates=("$CUDAToolkit_ROOT/bin/nvcc")
  for nvcc in "${candidates[@]}"; do
    [[ -x $nvcc ]] || continue
    toolkit=$(dirname "$(dirname "$(realpath "$nvcc")")")
    version=$("$nvcc" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')
    if at_least "$version" 12.8; then return 0; fi
    echo "The CUDA toolkit in $toolkit is version $version, older than 12.8."
  done
  return 1
}

# The environment brings its own compiler and libraries, so it needs no system package.
use_conda_environment() {
  local conda
  toolkit=$build/env
  # The copy is made last, so an interrupted or outdated environment is created again.
  if ! cmp --silent "$root/environment.yml" "$toolkit/environment.yml"; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
      fail "no CUDA toolkit 12.8 or newer was found; install NVIDIA's cuda-toolkit package" \
        "(https://developer.nvidia.com/cuda-downloads), or set CUDAToolkit_ROOT to a toolkit," \
        "or install micromamba or conda and run this again"
    echo "No CUDA toolkit 12.8 or newer was found. Creating $toolkit from environment.yml."
    # CMake's cache would keep the system's compiler and libraries.
    rm -rf "$toolkit" "$build/CMakeCache.txt"
    "$conda" env create --yes --prefix "$toolkit" --file "$root/environment.yml"
    cp "$root/environment.yml" "$toolkit/"
  fi
  export PATH=$toolkit/bin:$PATH CXX=$toolkit/bin/g++ CMAKE_PREFIX_PATH=$toolkit
}

# Without a toolkit, MPI comes with the conda environment.
install_mpi() { if find_toolkit >/dev/null; then install_packages missing_for_mpi; fi; }

missing_for_python() {
  python3 -c 'import ensurepip' 2>/dev/null || echo "python3-venv (to install Python packages)"
  python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' \
    2>/dev/null || echo "python3-dev (Python.h)"
}

# use_python MODULES: sets `python` to the python3 on the PATH if that has these modules, which are
# separated by commas. Otherwise it is a virtual environment with python/requirements.txt.
use_python() {
  python=$(command -v python3) && "$python" -c "import $1" 2>/dev/null && return
  has_command python3 || return
  # Outside the checkout its headers keep their paths, so ccache serves every checkout.
  local environment=${XDG_CACHE_HOME:-$HOME/.cache}/tilewright-python
  python=$environment/bin/python
  cmp --silent "$root/python/requirements.txt" "$environment/requirements.txt" && return
  (install_packages missing_for_python) &&
    python3 -m venv --clear "$environment" &&
    "$python" -m pip install --quiet --no-compile --requirement "$root/python/requirements.txt" &&
    cp "$root/python/requirements.txt" "$environment/"
}

use_python_for_tests() { use_python nanobind,numpy,ml_dtypes,scipy,pytest; }

# configure [CMAKE ARGS]: installs what the build lacks, and configures build/.
configure() {
  if find_toolkit; then
    install_packages missing_for_build
  else
    use_conda_environment
  fi
  if has_command ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  if has_command ccache; then
    export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER:-ccache}
  fi
  cmake -S "$root" -B "$build" -DCUDAToolkit_ROOT="$toolkit" "$@"
}

# compile [CMAKE --build ARGS]
compile() { cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@"; }
