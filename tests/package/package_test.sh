#!/usr/bin/env bash
# Installs or unpacks a build into a folder of its own, and uses it from there alone.
# Usage: BUILD_FOLDER COMPILER install|TGZ|DEB cpu|gpu
set -Eeuo pipefail
build=$1
export CXX=$2
# shellcheck source=tests/package/consumer.sh
source "$(dirname "$0")/consumer.sh"

skip() {
  echo "skipped: needs $1"
  exit 77
}
[[ $4 == gpu ]] || export CUDA_VISIBLE_DEVICES=
[[ $4 == cpu || $("$build/bin/tilewright" devices) == *" sm_"* ]] || skip "a GPU"

ln -s "$build" build
case $3 in
  install)
    HOME=$scratch bash -c "$(block sh 'cmake --install' | grep -e --install)"
    mv .local prefix
    ;;
  TGZ)
    bash -c "$(block sh cpack | grep TGZ)"
    mkdir prefix
    tar -xf packages/*.tar.gz -C prefix --strip-components=1
    ;;
  DEB)
    hash dpkg-shlibdeps file || skip "dpkg-dev and file"
    bash -c "$(block sh cpack | grep DEB)"
    [[ $(dpkg-deb --field packages/*.deb Depends) == *libc6* ]]
    dpkg-deb --extract packages/*.deb unpacked
    mv unpacked/usr prefix
    ;;
esac
rm build
examples=$scratch/prefix/share/doc/tilewright/examples
PATH=$scratch/prefix/bin:$PATH

# Nothing leads back to the checkout, but for a toolkit that conda has put there.
for program in prefix/bin/* prefix/lib*/libtilewright.so prefix/lib*/tilewright/*; do
  readelf --dynamic --string-dump=.rodata "$program" >>leads
done
cat prefix/lib*/cmake/Tilewright/* >>leads
if sed "s|$build/env||g" leads | grep -F -e "$root/" -e "$build/"; then exit 1; fi

# Nor does a link in the manual.
while IFS=: read -r page link; do
  realpath -e "$(dirname "$page")/${link#](}" >/dev/null
done < <(grep -roE --include='*.md' '\]\([^)#: ]+[)#]' prefix/share/doc | sed 's/.$//')

tilewright tune transpose --shape 3000x2000 --data pageable --memory-limit 4MiB --max-evals 2
tilewright report
grep -q 'mark compute' report.html
tilewright export -o copy/best.json
tilewright compare "$TILEWRIGHT_STORE"/* copy
tilewright-bench --winners copy --benchmark_filter=/cpu/ --benchmark_min_time=0.01

if [[ -x $build/bin/tilewright-mpi && $(mpirun --version) == *"Open MPI"* ]]; then
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n 2 --oversubscribe \
    --bind-to none tilewright-mpi tune transpose --shape 300 --max-evals 2 --out shared
  grep -q '"rank":1' shared/journal.jsonl
fi

mkdir consumer
block cmake find_package >consumer/CMakeLists.txt
run_consumer "$examples/transpose.cpp" -DCMAKE_PREFIX_PATH="$scratch/prefix" | tee output
grep -q 'match: exact' output
"$CXX" -std=c++20 -I prefix/include -M consumer/main.cpp >headers
if grep -E '/(fmt|nlohmann|CLI|Eigen)/|cuda' headers; then exit 1; fi

# A profiler reads a kernel's source from the path in its line table.
echo '__device__ int map(int x, long long) { return x; }' >same.cu
tilewright tune map --function same.cu --dry-run
rm -r cache/tilewright/sources
tilewright tune map --function same.cu --dry-run
copy=$(realpath -e cache/tilewright/sources/*/same.cu)
grep -qaF "$(dirname "$copy")" cache/tilewright/kernels/*

if [[ $4 == cpu ]]; then
  # Only a GPU would look the shipped configurations up.
  grep -qaF '"name": "NVIDIA H200"' prefix/lib*/libtilewright.so
  exit
fi
tilewright best gemm --shape 4096 | grep 'found in.*results/'
tilewright tune "$examples/blur.cu" | grep sum_rows
cp "$examples/saxpy.cu" .
run_consumer "$examples/tune_kernel.cpp"
# Where Nsight cannot run, the test is not whole, and ends as skipped.
bash "$root/tests/cli/nsight_test.sh" "$scratch/prefix/bin" || exit
