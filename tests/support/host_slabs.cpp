// Runs a slab of a user's kernel on the CPU, with what the rewritten PTX does on a GPU: shifted
// block indices, and a check of each access against its array's window.
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>

#include "support/host_kernel.hpp"
#include "user/streaming/slab_code.hpp"
#include "user/streaming/slab_table.hpp"

namespace tilewright::test {
namespace {

// With these flags the compiler calls __asan_load4_noabort or the like before each access.
constexpr const char* flags =
    "-fsanitize=kernel-address --param asan-instrumentation-with-call-threshold=0 "
    "--param asan-stack=0 --param asan-globals=0";

// Each thread is a coroutine, and a barrier passes control to the next.
constexpr const char* slab_shim = R"(
#include <ucontext.h>
#include <vector>
#define UNCHECKED __attribute__((no_sanitize("kernel-address")))
static bool (*allowed)(unsigned long, long, bool);
static ucontext_t launcher, scheduler, threads[1024];
static bool has_ended[1024];
static unsigned current;
#define CHECK(name, parameters, bytes, writes)                                                   \
  extern "C" __attribute__((visibility("hidden"))) UNCHECKED void name parameters {              \
    if (allowed != nullptr && !allowed(address, bytes, writes)) setcontext(&launcher);           \
  }
#define CHECKS(bytes)                                                         \
  CHECK(__asan_load##bytes##_noabort, (unsigned long address), bytes, false) \
  CHECK(__asan_store##bytes##_noabort, (unsigned long address), bytes, true)
CHECKS(1) CHECKS(2) CHECKS(4) CHECKS(8) CHECKS(16)
CHECK(__asan_loadN_noabort, (unsigned long address, long bytes), bytes, false)
CHECK(__asan_storeN_noabort, (unsigned long address, long bytes), bytes, true)
extern "C" __attribute__((visibility("hidden"))) void __asan_handle_no_return() {}
#define __syncthreads() swapcontext(&threads[current], &scheduler)

static void (*thread_body)();
static void** slab_arguments;
template <class... P>
static void call(void (*kernel)(P...)) {
  run_thread(kernel, slab_arguments, std::index_sequence_for<P...>());
  has_ended[current] = true;
}
static void run_block(bool has_barriers) {
  static char stacks[1024][1 << 15];
  const unsigned count = blockDim.x * blockDim.y * blockDim.z;
  for (unsigned i = 0; has_barriers && i < count; ++i) {
    getcontext(&threads[i]);
    threads[i].uc_stack = {stacks[i], 0, sizeof stacks[i]};
    threads[i].uc_link = &scheduler;
    makecontext(&threads[i], thread_body, 0);
  }
  for (unsigned i = 0; i < count; ++i) has_ended[i] = false;
  for (unsigned left = count; left > 0;) {
    for (current = 0; current < count; ++current) {
      if (has_ended[current]) continue;
      threadIdx = {current % blockDim.x, current / blockDim.x % blockDim.y,
                   current / blockDim.x / blockDim.y};
      has_barriers ? void(swapcontext(&scheduler, &threads[current])) : thread_body();
      left -= has_ended[current];
    }
  }
}
static void run_slab(const long* grid, const long* block, const long* first, const long* end,
                     bool has_barriers) {
  gridDim = {unsigned(grid[0]), unsigned(grid[1]), unsigned(grid[2])};
  blockDim = {unsigned(block[0]), unsigned(block[1]), unsigned(block[2])};
  static volatile bool has_started;
  has_started = false;
  getcontext(&launcher);  // A stray access comes back here, and ends the launch.
  if (has_started) return;
  has_started = true;
  for (blockIdx.z = first[2]; blockIdx.z < end[2]; ++blockIdx.z)
    for (blockIdx.y = first[1]; blockIdx.y < end[1]; ++blockIdx.y)
      for (blockIdx.x = first[0]; blockIdx.x < end[0]; ++blockIdx.x) run_block(has_barriers);
}
)";

constexpr const char* slab_launcher = R"(
extern "C" void launch(const long* grid, const long* block, const long* first, const long* end,
                       bool has_barriers, void** arguments, bool (*check)(unsigned long, long, bool)) {
  thread_body = [] { call(TILEWRIGHT_KERNEL); };
  slab_arguments = arguments;
  allowed = check;
  run_slab(grid, block, first, end, has_barriers);
  allowed = nullptr;
})";

/// Address space for whole arrays, far apart, in which only the windows have memory. So an address
/// tells which array it is meant for, as a tagged pointer does.
class Images {
 public:
  explicit Images(const SlabTable& table, std::size_t windows)
      : table_(table),
        windows_(windows),
        start_(static_cast<std::byte*>(mmap(nullptr, windows * spacing, PROT_NONE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    for (std::size_t i = 1; i <= windows; ++i) {
      const Window& window = table.windows.at(i);
      std::byte* const first = image_of(window.first);
      const std::size_t into_a_page = reinterpret_cast<std::uintptr_t>(first) % 4096;
      const std::int64_t bytes = std::max(window.readable_bytes, window.writable_bytes);
      mprotect(first - into_a_page, into_a_page + bytes, PROT_READ | PROT_WRITE);
      std::copy_n(window.data, bytes, first);
    }
    current = this;
  }
  Images(const Images&) = delete;
  Images& operator=(const Images&) = delete;
  ~Images() {
    for (std::size_t i = 1; i <= windows_; ++i) {
      const Window& window = table_.windows.at(i);
      std::copy_n(image_of(window.first), window.writable_bytes, window.data);
    }
    munmap(start_, windows_ * spacing);
  }

  std::byte* image_of(std::uint64_t tagged) const {
    const std::size_t window = tagged >> window_shift;
    return start_ + (window * spacing - spacing / 2 + (tagged - tagged_pointer(window)));
  }

  static bool allows(std::uintptr_t address, std::int64_t bytes, bool writes) {
    const std::size_t offset = address - reinterpret_cast<std::uintptr_t>(current->start_);
    if (offset >= current->windows_ * spacing) return true;
    const std::size_t index = offset / spacing + 1;
    const std::uint64_t tagged = tagged_pointer(index) + offset % spacing - spacing / 2;
    const SlabTable& table = current->table_;
    const Window& window = table.windows.at(index);
    if (tagged >= window.first &&
        tagged + bytes <= window.first + (writes ? window.writable_bytes : window.readable_bytes)) {
      if (window.mark_words != nullptr && !use_marks(window, tagged, bytes, writes))
        table.strays->at(index)[read_unwritten] = {tagged};
      return true;
    }
    table.strays->at(index)[writes ? write_outside : read_outside] = {tagged, table.first_block};
    return false;
  }

 private:
  /// Sets the marks of a write, and returns whether all those of the access are then set.
  static bool use_marks(const Window& window, std::uint64_t tagged, std::int64_t bytes,
                        bool writes) {
    const std::uint64_t first = tagged - window.first + window.marks().lead;
    for (std::uint64_t byte = first; byte < first + bytes; ++byte) {
      unsigned& word = window.mark_words[byte / bytes_for_each_word];
      const unsigned mark = 1U << byte % bytes_for_each_word;
      if (writes) word |= mark;
      if ((word & mark) == 0) return false;
    }
    return true;
  }

  static constexpr std::size_t spacing = std::size_t{1} << 38;
  static inline thread_local const Images* current = nullptr;

  const SlabTable& table_;
  std::size_t windows_;
  std::byte* start_;
};

using Side = const std::int64_t*;
using Launch = void (*)(Side, Side, Side, Side, bool, void**, decltype(&Images::allows));

void run_slab(Launch launch, const SlabCode& code, bool has_barriers, const SlabTable& table,
              std::vector<std::string> values) {
  const Images images(table, code.interface.windowed.size());
  for (const std::size_t position : code.interface.windowed) {
    std::uint64_t tagged = 0;
    std::memcpy(&tagged, values[position].data(), sizeof tagged);
    const std::byte* const image = images.image_of(tagged);
    std::memcpy(values[position].data(), static_cast<const void*>(&image), sizeof image);
  }
  std::vector<void*> arguments(values.size());
  std::ranges::transform(values, arguments.begin(),
                         [](std::string& value) { return value.data(); });
  std::array<std::int64_t, 3> first{};
  std::array<std::int64_t, 3> end = code.dimensions.grid;
  first.at(code.interface.axis) = table.first_block;
  end.at(code.interface.axis) = table.first_block + table.blocks;
  launch(code.dimensions.grid.data(), code.dimensions.block.data(), first.data(), end.data(),
         has_barriers, arguments.data(), Images::allows);
  for (const std::size_t i : code.interface.marked) {
    const Window& window = table.windows.at(i);
    for (Index word = 0; window.mark_words != nullptr && word < window.marks().word_count();
         ++word) {
      if (const Index gap = window.marks().gap_in(word); gap >= 0)
        table.strays->at(i)[left_unwritten] = {window.first + gap};
    }
  }
}

}  // namespace

LoadedKernel load_slabs_on_host(const KernelFile& file, const SlabCode& code,
                                const DeviceInfo& /*cpu*/) {
  code.assemble();  // What a GPU would run must at least be valid.
  const std::shared_ptr<void> library =
      compile_for_host(code.source, file, {slab_shim, slab_launcher, flags});
  const bool has_barriers =
      code.source.files.at(file.record().file).find("__syncthreads") != std::string::npos;
  const auto launch = [library, has_barriers, own = std::make_shared<SlabCode>(code)](
                          Stream& stream, void** arguments) {
    // As a launch on a GPU does, this copies its arguments before it returns.
    std::vector<std::string> values;
    for (const KernelParameter& parameter : own->signature)
      values.emplace_back(static_cast<const char*>(arguments[values.size()]), parameter.type.bytes);
    stream.call([=, table = *static_cast<const SlabTable*>(arguments[values.size()])] {
      run_slab(reinterpret_cast<Launch>(dlsym(library.get(), "launch")), *own, has_barriers, table,
               values);
    });
  };
  return {code.signature, launch,
          [library](const std::string& name) { return variable_in(library, name); }};
}

}  // namespace tilewright::test
