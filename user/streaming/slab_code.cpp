#include "user/streaming/slab_code.hpp"

#include <fmt/format.h>

#include "device/gpu_kernel.hpp"
#include "device/ptx.hpp"
#include "user/embedded.hpp"
#include "user/streaming/slab_table.hpp"

namespace tilewright {
namespace {

/// Enqueues the search for bytes that a slab has left unwritten.
class GapFinder {
 public:
  GapFinder(std::vector<std::size_t> windows, const DeviceInfo& gpu)
      : windows_(std::move(windows)), processors_(gpu.processors) {
    const std::string file = "user/streaming/marks.cuh";
    if (!windows_.empty())
      kernel_.emplace(KernelSource{"find_gap", file, with_includes(file, user_files()), {}}, gpu);
  }

  void launch(Stream& stream, const SlabTable& table) const {
    constexpr Index threads = 512;
    for (const std::size_t i : windows_) {
      const Window& window = table.windows.at(i);
      if (!kernel_ || window.mark_words == nullptr) continue;
      const Index blocks = std::min(processors_, divide_up(window.marks().word_count(), threads));
      kernel_->launch(
          stream, {blocks, threads},
          GapSearch{window.marks(), window.first, &table.strays->at(i)[left_unwritten].address});
    }
  }

 private:
  std::vector<std::size_t> windows_;
  Index processors_;
  std::optional<GpuKernel> kernel_;
};

}  // namespace

SlabCode::SlabCode(const KernelFile& file, const Config& config, SlabLayout declared,
                   const DeviceInfo& device)
    : source(file.source(config)),
      dimensions(file.dimensions(config, device.processors)),
      capability(capability_to_compile_for(device)),
      ptx(compile_to_ptx(source, capability)),
      signature(read_signature(ptx.probe)),
      layout(std::move(declared)),
      interface {
  layout.axis()
} {
  try {
    // The compiler relies on the limits of a grid, so even one that runs in slabs must keep them.
    require_launchable(dimensions, device);
    if (dimensions.cooperative || ptx.syncs_grid)
      throw InputError("its blocks wait for each other, so they must all run at once");
    if (dimensions.cluster != std::array<std::int64_t, 3>{})
      throw InputError("it runs in thread block clusters");
    positions = layout.bind(signature);
    layout.require_covered(config, blocks());
    for (std::size_t i = 0; i < positions.size(); ++i) {
      // A whole input is never downloaded, so unless it is const, writes to it must be caught too.
      const DeclaredArray& array = layout.arrays[i];
      const bool is_checked =
          array.is_split() || (array.use == Use::read && !signature[positions[i]].points_at_const);
      if (is_checked) interface.windowed.push_back(positions[i]);
      windows.push_back(is_checked ? interface.windowed.size() : 0);
      if (array.use == Use::write) interface.marked.push_back(windows.back());
    }
    ptx.code = rewrite_for_slabs(ptx.code, ptx.symbol, interface);
  } catch (const InputError& error) {
    throw WrongDeclaration(fmt::format("{} cannot be streamed: {}", source.name, error.what()));
  }
}

Cubin SlabCode::assemble() const {
  const auto& [x, y, z] = dimensions.block;
  return assemble_ptx(source, ptx, capability, x * y * z);
}

LoadedKernel load_slabs_on_gpu(const KernelFile& /*file*/, const SlabCode& code,
                               const DeviceInfo& gpu) {
  const GpuKernel kernel(code.source, code.assemble(), gpu);
  kernel.require_launchable(code.dimensions);
  const auto launch = [kernel, whole = code.dimensions, axis = code.interface.axis,
                       last = code.signature.size(), gaps = GapFinder(code.interface.marked, gpu),
                       copy = kernel.variable(slab_table_copy)](Stream& stream, void** arguments) {
    const auto* const table = static_cast<const SlabTable*>(arguments[last]);
    // CUDA has read a pageable source when the copy returns, so the table may change after it.
    if (!copy.empty()) stream.copy({copy.data(), table, copy.size()});
    Dimensions slab = whole;
    slab.grid.at(axis) = table->blocks;
    kernel.launch(stream, slab, arguments);
    gaps.launch(stream, *table);
  };
  return {code.signature, launch,
          [kernel](const std::string& name) { return kernel.variable(name); }};
}

}  // namespace tilewright
