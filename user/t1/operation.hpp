#pragma once

#include <optional>

#include "runtime/explain.hpp"
#include "user/streaming/layout.hpp"
#include "user/t1/arguments.hpp"
#include "user/t1/ceiling.hpp"
#include "user/t1/loaded_kernel.hpp"

namespace tilewright {

class StreamedKernel;

/// A user's own kernel, at one problem size. Its problem is the kernel's name, the type "user" and
/// that size. The source and the arguments are read only when they are needed, so a space can be
/// counted without them.
class UserKernel final : public Operation {
 public:
  /// An empty size means the file's own. Throws InputError.
  explicit UserKernel(T1File file, const Shape& size = {}, KernelLoaders loaders = {});

  const T1File& file() const { return file_; }
  Problem problem() const { return {name(), "user", size_}; }
  const KernelFile& kernel_file() const;
  const std::vector<Argument>& arguments() const;
  /// Also takes `reference_author()`.
  LoadedKernel load(const Config& config, const DeviceInfo& device) const;
  /// Whether some output's expected values come from running `reference_author()`.
  bool computes_reference() const;
  /// The configuration whose outputs are the reference. It is the default one, run with the
  /// `ReferenceKernel` if the file has one.
  Config reference_author() const;
  bool has_reference_kernel() const { return reference_.has_value(); }
  /// For a dry run: throws an InputError for whatever fault can be found without a GPU. If the
  /// source is not there, the data files need not be either.
  void require_valid(const DeviceInfo& device) const;
  /// Compiles the default configuration, and throws an InputError if the arguments do not suit it.
  void require_matching_arguments(const DeviceInfo& device) const;
  /// The part of `record` that can be made without reading a data file.
  KernelRecord description() const;
  UserCeiling ceiling(const DeviceInfo& device) const;

  // For data on the host. These throw InputError unless the file has a SplitGrid.
  const SlabLayout& declared_layout() const;
  /// With the size of every array.
  const SlabLayout& layout() const;
  /// With what the default configuration's signature adds, if that compiles.
  SlabLayout bound_layout(const DeviceInfo& device) const;
  /// The same kernel, for a caller's arrays. They are those of `declared_layout`, with their sizes.
  UserKernel with_arrays(std::vector<DeclaredArray> arrays) const;
  SlabPlan plan(const Problem& problem, const Config& config) const;
  /// These two also take `reference_author()`, once that has the streaming parameters.
  SlabCode slab_code(const Config& config, const DeviceInfo& device) const;
  std::unique_ptr<StreamedKernel> load_streamed(const Config& config,
                                                const std::optional<std::size_t>& limit,
                                                const PerArgument<Access>& access,
                                                Device& device) const;
  Explanation explain(const Problem& problem, const Config& config, const DeviceInfo& device) const;

  std::string name() const override { return space_.variant; }
  Problem complete(Problem asked, const DeviceInfo& device) const override;
  std::vector<Space> spaces(const Problem& problem, const DeviceInfo& device) const override;
  std::size_t peak_bytes(const Problem& problem, const Config& config) const override {
    return problem.streamed() ? plan(problem, config).peak_bytes() : 0;
  }
  std::optional<KernelSource> kernel(const Problem& /*problem*/,
                                     const Config& config) const override {
    return kernel_file().source(config);
  }
  std::optional<std::string> build_id(const Problem& problem, const Config& config) const override;
  Build build(const Problem& problem, const Config& config, int capability) const override;
  std::string source_hash(const Config& /*config*/) const override { return kernel_file().hash(); }
  std::string inputs_hash() const override;
  /// The grid is for the GPU that `spaces` was last given, which any configuration comes from.
  std::optional<Dimensions> dimensions(const Problem& /*problem*/,
                                       const Config& config) const override {
    return kernel_file().dimensions(config, gpu_.processors);
  }
  std::map<std::string, std::string> other_macros(const Config& config) const override {
    return kernel_file().other_macros(config);
  }
  std::optional<KernelRecord> record() const override;
  bool owns(const Entry& entry) const override;
  std::unique_ptr<Operation> resized(const Shape& size) const override;
  std::string reference() const override;
  void require_runnable(const DeviceInfo& device) const override;

  double distance(const Problem& wanted, const Problem& stored) const override;
  Config rescale(Config config, const Problem& wanted, const Problem& stored,
                 const DeviceInfo& /*device*/) const override {
    return wanted.streamed() ? layout().rescale(std::move(config), wanted, stored) : config;
  }
  Work work(const Problem& /*problem*/) const override {
    return work_of(file_, size_, arguments());
  }
  std::string ceiling_name(const Problem& problem, const DeviceInfo& device) const override {
    return problem.streamed() ? "link" : ceiling(device).name();
  }
  std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const override;

 private:
  /// No kernel can have this name.
  static constexpr std::string_view reference_variant = "the reference kernel";

  const KernelFile& reference_file() const;
  /// The reference kernel's file for `reference_author()`, and the kernel's own for any other.
  const KernelFile& file_for(const Config& config) const;
  /// Compiles that file with the default configuration. Throws CompileError.
  Signature default_signature(const KernelFile& file, const DeviceInfo& device) const;
  bool has_source() const;
  bool syncs_grid() const;

  T1File file_;
  std::optional<T1File> reference_;
  Shape size_;
  Space space_;
  KernelLoaders loaders_;
  mutable std::optional<KernelFile> kernel_file_;
  mutable std::optional<KernelFile> reference_file_;
  mutable std::optional<SlabLayout> declared_layout_;
  mutable std::optional<SlabLayout> layout_;
  mutable DeviceInfo gpu_ = assumed_gpu();
  mutable std::vector<Argument> arguments_;
  mutable std::string inputs_hash_;
};

}  // namespace tilewright
