// The members of UserKernel that concern data on the host.
#include <fmt/format.h>

#include <algorithm>

#include "user/streaming/streamed_kernel.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {

const SlabLayout& UserKernel::declared_layout() const {
  if (!declared_layout_) declared_layout_.emplace(file_, size_);
  return *declared_layout_;
}

const SlabLayout& UserKernel::layout() const {
  if (layout_) return *layout_;
  SlabLayout sized = declared_layout();
  for (DeclaredArray& array : sized.arrays) {
    // An array with no Size has that of its data file.
    if (array.elements == 0)
      array.elements = std::ranges::find(arguments(), array.name, &Argument::name)->elements;
  }
  return layout_.emplace(std::move(sized));
}

SlabLayout UserKernel::bound_layout(const DeviceInfo& device) const {
  SlabLayout bound = layout();
  try {
    bound.bind(default_signature(kernel_file(), device));
  } catch (const CompileError&) {
    // That is one configuration's fault, and is reported as such.
  }
  return bound;
}

UserKernel UserKernel::with_arrays(std::vector<DeclaredArray> arrays) const {
  UserKernel sized = *this;
  sized.layout_.emplace(declared_layout()).arrays = std::move(arrays);
  return sized;
}

SlabPlan UserKernel::plan(const Problem& problem, const Config& config) const {
  const Dimensions whole = LaunchGeometry(file_, size_).dimensions(config, gpu_.processors);
  return layout().plan(config, whole.grid.at(layout().axis()), problem.memory_limit);
}

SlabCode UserKernel::slab_code(const Config& config, const DeviceInfo& device) const {
  if (config.variant != reference_variant) return {kernel_file(), config, layout(), device};
  SlabLayout of_reference(reference_.value(), size_);
  of_reference.arrays = layout().arrays;
  return {reference_file(), config, of_reference, device};
}

std::unique_ptr<StreamedKernel> UserKernel::load_streamed(const Config& config,
                                                          const std::optional<std::size_t>& limit,
                                                          const PerArgument<Access>& access,
                                                          Device& device) const {
  const auto loader = [file = file_for(config), load = loaders_.slabs, info = device.info()](
                          const SlabCode& code) { return load(file, code, info); };
  return std::make_unique<StreamedKernel>(slab_code(config, device.info()), loader, config, limit,
                                          access, device);
}

Explanation UserKernel::explain(const Problem& problem, const Config& config,
                                const DeviceInfo& device) const {
  SlabPlan steps = plan(problem, config);
  if (has_source()) try {
      // The signature tells which arrays are inputs, and compiling finds what cannot be streamed.
      const SlabCode code = slab_code(config, device);
      steps = code.layout.plan(config, code.blocks(), problem.memory_limit);
    } catch (const CompileError&) {
      // That is one configuration's fault.
    }
  const Traffic traffic = steps.traffic(false);
  return {steps.budget().arguments.bytes(),
          config,
          describe_with_streams(steps),
          steps.peak_bytes(),
          traffic.bytes(),
          traffic.least_bytes};
}

}  // namespace tilewright
