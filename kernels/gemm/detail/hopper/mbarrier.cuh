// An mbarrier lives in shared memory and counts bytes as well as arrivals, so TMA can signal it.
#pragma once

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// When all arrivals and expected bytes are in, the phase completes and its parity flips.
class Mbarrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1; fence.mbarrier_init.release.cluster;"
                 :
                 : "r"(shared_address(this)), "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive_and_expect(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }

  /// Arrives at the mbarrier with the same address in the given block of the cluster.
  __device__ void arrive_in(unsigned block) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
        "  mbarrier.arrive.shared::cluster.b64 _, [twin]; }"
        :
        : "r"(shared_address(this)), "r"(block)
        : "memory");
  }

  /// Waits for the phase of this parity to complete. On a new mbarrier, parity 1 passes at once.
  __device__ void wait(unsigned parity) {
    asm volatile(
        "{ .reg .pred done;"
        "  retry: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
        "  @!done bra retry; }"
        :
        : "r"(shared_address(this)), "r"(parity)
        : "memory");
  }

 private:
  unsigned long long state_;
};

/// A barrier for the blocks of a cluster. It is relaxed, so it does not wait for earlier stores.
__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" : : : "memory");
}
