// Warp specialization: one producer thread issues TMA loads into a circular buffer of shared-memory
// stages, and each consumer warpgroup runs wgmma on 64 rows of the tile. Every stage has a `full`
// mbarrier that consumers wait on, and an `empty` one that the producer waits on.
//
// The kernel is persistent: a block computes many tiles, so the next tile's loads overlap this
// one's epilogue. The CLUSTER blocks of a thread block cluster take vertically adjacent tiles, and
// each multicasts a part of their common B tile to all.
#pragma once

#include "kernels/gemm/detail/hopper/warpgroup_mma.cuh"

using tilewright::Task;
using tilewright::TmaParams;
using tilewright::warp_rows;

constexpr int consumers = TILE_M / box_rows;
constexpr int consumer_warps = TILE_M / warp_rows;
constexpr int threads = (1 + consumers) * warpgroup_threads;

constexpr bool a_k_major = !A_COLUMN_MAJOR;
constexpr bool b_k_major = B_COLUMN_MAJOR;

struct Stage {
  TmaBox a[consumers];
  TmaBox b[TILE_N / box_rows];
};

/// Only `wgmma` stores through shared memory, with two boxes for each warp.
constexpr int epilogue_bytes = ELEMENT_BYTES == 2 ? 2 * TILE_M * box_row_bytes : 0;
constexpr int stage_count = (tilewright::max_pipeline_bytes - epilogue_bytes) / sizeof(Stage);

struct SharedStorage {
  Stage stages[stage_count];
#if ELEMENT_BYTES == 2
  unsigned char epilogue[epilogue_bytes];
#endif
  Mbarrier full[stage_count];
  Mbarrier empty[stage_count];
};

/// A stage index, and the mbarrier phase parity, which flips whenever the index wraps around.
struct PipelineState {
  int stage = 0;
  unsigned phase = 0;

  __device__ void advance() {
    if (++stage < stage_count) return;
    stage = 0;
    phase ^= 1;
  }
};

/// A consumer's side of the pipeline.
class ConsumerPipeline {
 public:
  __device__ explicit ConsumerPipeline(SharedStorage& storage) : storage_(storage) {}

  /// Waits until TMA has filled the next stage.
  __device__ const Stage& wait() {
    const int stage = taken_.stage;
    storage_.full[stage].wait(taken_.phase);
    taken_.advance();
    return storage_.stages[stage];
  }

  /// Frees the oldest stage held. Every producer in the cluster writes to it, so each is signalled.
  __device__ void release() {
    const unsigned lane = threadIdx.x % warp_size;
    if (lane < CLUSTER) storage_.empty[released_.stage].arrive_in(lane);
    released_.advance();
  }

 private:
  SharedStorage& storage_;
  PipelineState taken_;
  PipelineState released_;
};

/// Calls `function(task, corner)` for each of this block's tiles.
template <class Function>
__device__ __forceinline__ void for_each_task(const TmaParams& mapped, const Function& function) {
#pragma unroll 1
  for (unsigned number = blockIdx.x / CLUSTER; number < mapped.schedule.tasks;
       number += gridDim.x / CLUSTER) {
    const Task task = mapped.schedule[number];
    function(task, Corner{(task.row * CLUSTER + blockIdx.x % CLUSTER) * TILE_M, task.col * TILE_N});
  }
}

__device__ inline int steps_of(const Task& task, unsigned depth) {
  return (task.end_k - task.first_k + depth - 1) / depth;
}

template <class Consumer>
__device__ __forceinline__ void produce(SharedStorage& storage, const TmaParams& mapped) {
  PipelineState state;
  for_each_task(mapped, [&](const Task& task, Corner corner) {
    int k = task.first_k / Consumer::depth * box_cols;
#pragma unroll 1
    for (int steps = Consumer::stages_for(task); steps > 0; --steps, k += box_cols) {
      Stage& stage = storage.stages[state.stage];
      Mbarrier& full = storage.full[state.stage];
      // Wait until the consumers have freed the stage, then tell its mbarrier the bytes to expect.
      storage.empty[state.stage].wait(state.phase ^ 1);
      full.arrive_and_expect(sizeof(Stage));
#pragma unroll
      for (int i = 0; i < consumers; ++i) {
        const int across = int(corner.row) + i * box_rows;
        stage.a[i].load(mapped.a, a_k_major ? across : k, a_k_major ? k : across, full,
                        mapped.streams_a);
      }
#pragma unroll
      for (int i = 0; i < TILE_N / box_rows; ++i) {
        if (i % CLUSTER != blockIdx.x % CLUSTER) continue;
        const int across = int(corner.col) + i * box_rows;
        const int row = b_k_major ? across : k;
        const int col = b_k_major ? k : across;
        stage.b[i].load<CLUSTER>(mapped.b, row, col, full, mapped.streams_b);
      }
      state.advance();
    }
  });
}

/// The body of the kernel. A stage holds `Consumer::depth` values of k, and a tile takes
/// `Consumer::stages_for` of them. Each consumer warp calls `Consumer::run` with its number.
template <class Consumer>
__device__ __forceinline__ void run_warp_specialized(const TmaParams& mapped) {
  SharedStorage& storage = aligned_shared_memory<SharedStorage>();
  if (threadIdx.x == warp_size && mapped.schedule.k > 0) {
    prefetch(mapped.a);
    prefetch(mapped.b);
  }
  if (threadIdx.x < stage_count) {
    storage.full[threadIdx.x].init(1);
    storage.empty[threadIdx.x].init(CLUSTER * consumer_warps);
  }
  __syncthreads();
  if (CLUSTER > 1) sync_cluster();

  // The shuffle shows the compiler that the branch is warp-uniform. With setmaxnreg the producer
  // hands most of its registers to the consumers, of which a single one has enough anyway. The
  // final cluster barrier keeps a block alive while another can still arrive at its mbarriers.
  const int warp = __shfl_sync(0xffffffff, int(threadIdx.x / warp_size), 0) - 4;
  if (warp < 0) {
    if constexpr (consumers > 1)
      asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(consumers == 2 ? 40 : 32));
    if (warp == -4 && elect_one()) produce<Consumer>(storage, mapped);
    __syncwarp();
    if (CLUSTER > 1) sync_cluster();
  } else {
    if constexpr (consumers > 1)
      asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(consumers == 2 ? 232 : 160));
    Consumer::run(mapped, storage, warp);
    if (CLUSTER > 1) sync_cluster();
  }
}
