// Programmatic dependent launch, from sm_90 up. The next kernel of a stream starts while this one
// still runs, and waits inside for its results. That hides most of what a second launch costs.
#pragma once

/// The next kernel may start once every block of this one has called this, or ended.
__device__ __forceinline__ void allow_dependent_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Waits until the kernel before this one has ended, and its stores are visible.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}
