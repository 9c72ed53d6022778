#!/usr/bin/env bash
# Runs every GPU variant under one of compute-sanitizer's tools. Usage: BIN_FOLDER TOOL
set -euo pipefail
bin=$1
if ! command -v compute-sanitizer >/dev/null || [[ $("$bin/tilewright" devices) != *" sm_"* ]]; then
  echo "skipped: needs a GPU and compute-sanitizer"
  exit 77
fi
tests='Gpu/Variants.*:Gpu/Edges.*:Gpu/PermuteVariants.*:GpuLargeSplit.*:GpuWgmma.*:Gpu/PanelCarry.Keeps*:Gpu/SolveVariants.*:Gpu/Slabs.*:GpuSlabs.*'
# Racecheck is slow, and watches only shared memory, which no kernel of ours uses in these variants.
[[ $2 != racecheck ]] || tests+='-*_cublas_*:*_naive_*:*_coalesced_*:*/column:*/levels:*/batched:*PanelCarry*'
# In one process this takes many minutes, but each further one needs a context on the GPU.
cores=$(nproc)
export GTEST_TOTAL_SHARDS=$((cores >= 16 ? 8 : (cores + 1) / 2))
seq 0 $((GTEST_TOTAL_SHARDS - 1)) | xargs -P 0 -I {} env GTEST_SHARD_INDEX={} \
  compute-sanitizer --tool "$2" --error-exitcode 1 "$bin/tilewright-tests" --gtest_filter="$tests"
