#include "device/gpu_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>

#include "device/compiler.hpp"
#include "device/cuda_check.hpp"
#include "device/device_scope.hpp"

namespace tilewright {
namespace {

using Sides = std::array<std::int64_t, 3>;

constexpr int largest_block = 1024;
constexpr int largest_cluster = 16;

void require_whole_clusters(const Sides& grid, const Sides& cluster) {
  if (cluster == Sides{}) return;
  if (std::ranges::min(cluster) < 1 || std::ranges::max(cluster) > largest_cluster ||
      cluster[0] * cluster[1] * cluster[2] > largest_cluster) {
    throw InputError(fmt::format("a cluster of {} blocks cannot be launched: it can have {}",
                                 fmt::join(cluster, "x"), largest_cluster));
  }
  if (grid[0] % cluster[0] != 0 || grid[1] % cluster[1] != 0 || grid[2] % cluster[2] != 0) {
    throw InputError(fmt::format("a grid of {} blocks is not made of whole clusters of {}",
                                 fmt::join(grid, "x"), fmt::join(cluster, "x")));
  }
}

void require_within(const Dimensions& dimensions, std::int64_t most_threads,
                    std::int64_t most_shared_bytes) {
  const auto& [grid, block, shared_bytes, cluster, cooperative] = dimensions;
  if (std::ranges::min(grid) < 1 || grid[0] > INT_MAX || std::max(grid[1], grid[2]) > 65535) {
    throw InputError(
        fmt::format("a grid of {} blocks cannot be launched: CUDA takes from 1 to 2^31 - 1 along "
                    "X, and to 65,535 along Y and Z",
                    fmt::join(grid, "x")));
  }
  if (std::ranges::min(block) < 1 || std::ranges::max(block) > largest_block || block[2] > 64 ||
      block[0] * block[1] * block[2] > most_threads) {
    throw InputError(
        fmt::format("a block of {} threads cannot be launched: this kernel can have {}",
                    fmt::join(block, "x"), most_threads));
  }
  if (shared_bytes < 0 || shared_bytes > most_shared_bytes) {
    throw InputError(fmt::format("it asks for {} bytes of dynamic shared memory, and can have {}",
                                 shared_bytes, most_shared_bytes));
  }
  require_whole_clusters(grid, cluster);
}

dim3 to_dim3(const Sides& sides) { return dim3(sides[0], sides[1], sides[2]); }

/// The arguments of cudaLaunchKernelExC, which takes what `<<<>>>` cannot say as attributes.
struct LaunchConfig : cudaLaunchConfig_t {
  LaunchConfig(const Dimensions& dimensions, bool cooperative, cudaStream_t on)
      : cudaLaunchConfig_t{to_dim3(dimensions.grid),
                           to_dim3(dimensions.block),
                           static_cast<std::size_t>(dimensions.shared_bytes),
                           on,
                           nullptr,
                           0} {
    attrs = attributes.data();
    if (cooperative) add(cudaLaunchAttributeCooperative).cooperative = 1;
    if (dimensions.cluster == Sides{}) return;
    const dim3 cluster = to_dim3(dimensions.cluster);
    add(cudaLaunchAttributeClusterDimension).clusterDim = {cluster.x, cluster.y, cluster.z};
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

  cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
    attributes.at(numAttrs).id = id;
    return attributes.at(numAttrs++).val;
  }

  std::array<cudaLaunchAttribute, 2> attributes{};
};

}  // namespace

void require_launchable(const Dimensions& dimensions, const DeviceInfo& device) {
  require_within(
      dimensions, largest_block,
      device.is_gpu() ? static_cast<std::int64_t>(device.shared_bytes_per_block) : INT_MAX);
}

bool launchable(const Geometry& geometry, const DeviceInfo& gpu) {
  return geometry.blocks <= INT_MAX && geometry.threads > 0 && geometry.threads <= largest_block &&
         geometry.shared_bytes <= gpu.shared_bytes_per_block;
}

GpuKernel::GpuKernel(const KernelSource& source, const DeviceInfo& gpu)
    : GpuKernel(source, compile(source, gpu.capability), gpu) {}

GpuKernel::GpuKernel(const KernelSource& source, Cubin code, const DeviceInfo& gpu)
    : name_(source.name), processors_(gpu.processors), has_clusters_(gpu.capability >= 90) {
  // CUDA loads lazily and may read the code for as long as the library lives.
  const auto cubin = std::make_shared<Cubin>(std::move(code));
  code_ = cubin->code;
  probe_ = cubin->probe;
  syncs_grid_ = cubin->syncs_grid;
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, cubin->code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "loading " + name_);
  library_.reset(library, [cubin, index = gpu.index](cudaLibrary_t loaded) {
    release_on(index, [loaded] { cudaLibraryUnload(loaded); });
  });
  check(cudaLibraryGetKernel(&kernel_, library, cubin->symbol.c_str()), "finding " + name_);

  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel_), "loading " + name_);
  most_threads_ = attributes.maxThreadsPerBlock;
  most_shared_bytes_ = static_cast<int>(gpu.shared_bytes_per_block - attributes.sharedSizeBytes);
  check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             most_shared_bytes_),
        "raising the shared memory limit of " + name_);
  if (!has_clusters_ || !source.user) return;
  if (attributes.requiredClusterWidth > 0) {
    own_cluster_ = {attributes.requiredClusterWidth, attributes.requiredClusterHeight,
                    attributes.requiredClusterDepth};
  }
  // Clusters of over 8 blocks need this opt-in, because not every GPU has room for them.
  check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
        "allowing large clusters for " + name_);
}

void GpuKernel::launch(Stream& stream, const Dimensions& dimensions, void** arguments) const {
  const LaunchConfig config(dimensions, dimensions.cooperative || syncs_grid_, stream.handle());
  const cudaError_t status =
      config.numAttrs > 0 ? cudaLaunchKernelExC(&config, kernel_, arguments)
                          : cudaLaunchKernel(kernel_, config.gridDim, config.blockDim, arguments,
                                             config.dynamicSmemBytes, config.stream);
  if (status == cudaSuccess) return;
  throw_cuda_error(
      status, fmt::format("launching {} as {} blocks of {} threads with {} shared bytes", name_,
                          fmt::join(dimensions.grid, "x"), fmt::join(dimensions.block, "x"),
                          dimensions.shared_bytes));
}

void GpuKernel::launch_as_dependent(Stream& stream, const Geometry& geometry,
                                    void** arguments) const {
  const Dimensions dimensions = {{geometry.blocks, 1, 1},
                                 {geometry.threads, 1, 1},
                                 static_cast<std::int64_t>(geometry.shared_bytes)};
  if (!has_clusters_) return launch(stream, dimensions, arguments);  // Both came with sm_90.
  LaunchConfig config(dimensions, false, stream.handle());
  config.add(cudaLaunchAttributeProgrammaticStreamSerialization)
      .programmaticStreamSerializationAllowed = 1;
  if (const cudaError_t status = cudaLaunchKernelExC(&config, kernel_, arguments))
    throw_cuda_error(status, "launching " + name_ + " as a dependent kernel");
}

void GpuKernel::require_launchable(const Dimensions& dimensions) const {
  require_within(dimensions, most_threads_, most_shared_bytes_);
  require_whole_clusters(dimensions.grid, own_cluster_);
  if (dimensions.cluster != Sides{} && !has_clusters_)
    throw InputError("thread block clusters need a GPU of sm_90 or newer");
  if (dimensions.cluster != Sides{} && own_cluster_ != Sides{} &&
      dimensions.cluster != own_cluster_)
    throw InputError(fmt::format("ClusterSize is not the kernel's own __cluster_dims__, {}",
                                 fmt::join(own_cluster_, "x")));
  if (dimensions.cooperative || syncs_grid_) require_resident(dimensions);
}

// Blocks that wait for each other must all be on the GPU at once.
void GpuKernel::require_resident(const Dimensions& dimensions) const {
  const Sides& grid = dimensions.grid;
  const Sides& block = dimensions.block;
  int per_processor = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &per_processor, kernel_, static_cast<int>(block[0] * block[1] * block[2]),
            dimensions.shared_bytes),
        "finding the occupancy of " + name_);
  if (grid[0] * grid[1] * grid[2] <= std::int64_t{per_processor} * processors_) return;
  throw InputError(
      fmt::format("a cooperative launch of {} blocks does not fit on the GPU at once: its "
                  "GlobalSize can be {} * Multiprocessors",
                  fmt::join(grid, "x"), per_processor));
}

std::span<std::byte> GpuKernel::variable(const std::string& name) const {
  void* address = nullptr;
  std::size_t bytes = 0;
  // Within a namespace it is mangled, as in _ZN5space4nameE.
  std::string symbol = name;
  const std::string ending = fmt::format("{}{}E", name.size(), name);
  for (std::size_t at = 0; (at = code_.find("_ZN", at)) != std::string_view::npos;) {
    const auto rest = code_.substr(at);
    const std::string_view word(rest.begin(), std::ranges::find_if(rest, [](unsigned char letter) {
                                  return std::isalnum(letter) == 0 && letter != '_';
                                }));
    at += word.size();
    if (!word.ends_with(ending)) continue;
    symbol = word;
    break;
  }
  // compute-sanitizer would report a lookup that fails.
  if (code_.find(symbol) == std::string_view::npos) return {};
  const cudaError_t status = cudaLibraryGetGlobal(&address, &bytes, library_.get(), symbol.c_str());
  if (status != cudaErrorSymbolNotFound) check(status, "finding " + name);
  if (status == cudaSuccess) return {static_cast<std::byte*>(address), bytes};
  cudaGetLastError();
  return {};
}

}  // namespace tilewright
