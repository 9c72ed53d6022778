#include "support/host_kernel.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "device/compiler.hpp"
#include "device/gpu_kernel.hpp"
#include "io/files.hpp"
#include "io/folders.hpp"
#include "io/hash.hpp"

namespace tilewright::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* shim = R"(
#include <math.h>
#include <unistd.h>
#include <utility>
#define __global__
#define __device__
#define __constant__
#define __shared__ static
#define __noinline__
static struct { unsigned x, y, z; } blockIdx, threadIdx, blockDim, gridDim;
static void __syncthreads() {}
static void __trap() { __builtin_trap(); }
static void __nanosleep(unsigned time) { usleep(time / 1000); }
template <class T> static T atomicAdd(T* sum, T term) { T old = *sum; *sum += term; return old; }
template <class T> static T atomicMax(T* most, T one) { T old = *most; *most = one > old ? one : old; return old; }

template <class... P, size_t... I>
static void run_thread(void (*kernel)(P...), void** arguments, std::index_sequence<I...>) {
  kernel(*static_cast<P*>(arguments[I])...);
}
template <class... P>
static void run_grid(void (*kernel)(P...), const long* grid, const long* block, void** arguments) {
  gridDim = {unsigned(grid[0]), unsigned(grid[1]), 1};
  blockDim = {unsigned(block[0]), unsigned(block[1]), 1};
  for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y)
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x)
      for (threadIdx.y = 0; threadIdx.y < blockDim.y; ++threadIdx.y)
        for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x)
          run_thread(kernel, arguments, std::index_sequence_for<P...>());
}
)";

constexpr const char* grid_launcher = R"(
extern "C" void launch(const long* grid, const long* block, void** arguments) {
  run_grid(TILEWRIGHT_KERNEL, grid, block, arguments);
})";

fs::path build(const KernelSource& source, const KernelFile& file, const HostHarness& harness) {
  std::string text = shim + harness.shim;
  for (const auto& [name, value] : source.macros)
    text += fmt::format("#define {} {}\n", name, value);
  for (const auto& [name, value] : source.macros) {
    if (name.starts_with("TILEWRIGHT_VALUE_"))
      text += fmt::format("#define {} {}\n", name.substr(name.rfind("VALUE_") + 6), name);
  }
  text += source.files.at(file.record().file);
  text += fmt::format("\n#define TILEWRIGHT_KERNEL {}\n{}", source.name, harness.launcher);

  fs::path library = cache_folder() / "host" / (Hash().add(text).hex() + ".so");
  if (fs::exists(library)) return library;
  const std::string draft = fmt::format("{}.{}", library.string(), getpid());
  replace_file(draft + ".cpp", text);
  const std::string command =
      fmt::format("{} -std=c++20 -w -O1 -shared -fPIC -fno-gnu-unique {} '{}.cpp' -o '{}'",
                  TILEWRIGHT_HOST_COMPILER, harness.flags, draft, draft);
  if (std::system(command.c_str()) != 0) throw Error("it does not compile for the host");
  fs::rename(draft, library);
  return library;
}

/// A copy under a name of its own has variables of its own.
std::shared_ptr<void> open_a_copy(const fs::path& library) {
  static int copies = 0;
  const std::string copy = fmt::format("{}.{}.{}", library.string(), getpid(), ++copies);
  fs::copy_file(library, copy);
  void* const handle = dlopen(copy.c_str(), RTLD_NOW);
  fs::remove(copy);
  if (handle == nullptr) throw Error(dlerror());
  return {handle, dlclose};
}

}  // namespace

std::shared_ptr<void> compile_for_host(const KernelSource& source, const KernelFile& file,
                                       const HostHarness& harness) {
  static std::mutex mutex;  // The ranks of a test may be threads.
  const std::scoped_lock lock(mutex);
  return open_a_copy(build(source, file, harness));
}

std::span<std::byte> variable_in(const std::shared_ptr<void>& library, const std::string& name) {
  void* const address = dlsym(library.get(), name.c_str());
  Dl_info info{};
  void* symbol = nullptr;
  if (address == nullptr || dladdr1(address, &info, &symbol, RTLD_DL_SYMENT) == 0) return {};
  return {static_cast<std::byte*>(address), static_cast<ElfW(Sym)*>(symbol)->st_size};
}

LoadedKernel load_on_host(const KernelFile& file, const Config& config, const DeviceInfo& cpu) {
  const Dimensions dimensions = file.dimensions(config, cpu.processors);
  require_launchable(dimensions, cpu);
  const KernelSource source = file.source(config);
  Signature signature = read_signature(compile(source, assumed_gpu().capability).probe);
  const std::shared_ptr<void> library = compile_for_host(source, file, {"", grid_launcher});

  using Launch = void (*)(const std::int64_t*, const std::int64_t*, void**);
  const auto launch = reinterpret_cast<Launch>(dlsym(library.get(), "launch"));
  return {
      std::move(signature),
      [library, launch, dimensions](Stream& stream, void** arguments) {
        stream.call([=] { launch(dimensions.grid.data(), dimensions.block.data(), arguments); });
      },
      [library](const std::string& name) { return variable_in(library, name); }};
}

}  // namespace tilewright::test
