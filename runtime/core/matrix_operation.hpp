#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/core/operation.hpp"
#include "runtime/core/variant.hpp"
#include "runtime/streaming/plan.hpp"

namespace tilewright {

/// The upper bound of `streams`. This many still fit the limit at a quarter of the largest chunk.
inline constexpr Index most_streams = 16;

/// A problem's shape, and anything else that tells its calls apart, in an array that never
/// allocates. Unused entries are 0.
using Sides = std::array<Index, 10>;

/// Where each argument of a call is, and its storage order.
struct Placement {
  PerArgument<Access> access{};
  PerArgument<bool> column_major{};

  static Placement of(Place place, const DeviceInfo& device);
};

/// What the operations on matrices share. Resident data goes straight to a variant. Host data goes
/// through a plan, and its configurations have `streams` and `chunk` beside the variant's own. On a
/// GPU pageable data also has `pin`: 0 to stage it, or 1 to pin its pages for each call. Pinned
/// data may have `gather`: 1 to stage its short rows all the same.
class MatrixOperation : public Operation {
 public:
  struct Description {
    std::string name;
    std::vector<std::string> dtypes;
    std::string shape_form;              ///< Such as "MxNxK".
    std::string chunk_meaning;           ///< With its unit.
    std::vector<Variant> variants;       ///< Each device's ladder, from the simplest up.
    std::vector<Variant> tile_variants;  ///< Those that a plan runs on its tiles.
    bool tunes_tile_variants = false;    ///< Whether a search on host data varies their parameters.
    bool has_thin_tiles = false;         ///< Whether pinned data has `gather`.
  };

  /// `library` holds the files that its variants name.
  MatrixOperation(const SourceFiles& library, Description description)
      : library_(library), description_(std::move(description)) {}

  const Description& description() const { return description_; }
  /// The name must be one of the operation's.
  const Variant& variant(std::string_view name) const;

  /// Those that can run the problem, with dense and aligned arguments.
  std::vector<const Variant*> variants_for(const Problem& problem, const DeviceInfo& device) const;
  /// The source of a variant's kernel, or of one of its helper kernels, for row-major arguments.
  virtual KernelSource source(const Variant& step, const Config& config,
                              const Problem& problem) const;

  /// Adapts a kernel to the arguments' storage orders, if each order is compiled separately.
  virtual void specialise(KernelSource& /*source*/, const Placement& /*placement*/) const {}

  /// What a configuration reads beside its arguments, such as a matrix's factors. An executable
  /// keeps a copy on the device, which counts against the limit.
  virtual std::span<const std::byte> table(const Config& /*config*/) const { return {}; }
  /// Builds the Launch that runs all of a configuration's kernels. `kept` is that copy.
  virtual Launch assemble(const Assembly& assembly, const Matrix& kept) const;

  /// The plan for a streamed problem. Without a placement, the arguments are taken to be row-major
  /// and on the host.
  std::unique_ptr<Plan> plan(const Problem& problem, const Config& config,
                             const std::optional<Placement>& placement = {}) const;

  /// The arguments of a call for that shape and dtype: dense, and without data.
  virtual Arguments arguments(const Problem& problem) const = 0;
  /// Fills the kernels' parameter struct from the arguments of a call, or of one step of a plan.
  virtual KernelParams bind(const Arguments& arguments) const = 0;
  KernelParams params(const Problem& problem) const { return bind(arguments(problem)); }
  /// The inverse of `arguments`.
  virtual Sides sides(const Arguments& arguments) const = 0;
  virtual Shape shape_of(const Arguments& call) const;
  /// For Problem::axes.
  virtual std::vector<int> axes_of(const Arguments& /*call*/) const { return {}; }
  std::size_t side_count() const { return std::ranges::count(description_.shape_form, 'x') + 1; }
  /// Whether there is a plan for these sides. If not, the CPU takes host data.
  virtual bool can_stream(const Sides& /*sides*/) const { return true; }
  std::size_t resident_bytes(const Problem& problem) const { return arguments(problem).bytes(); }

  /// The element size that the variants are compiled for.
  virtual int bytes_of(std::string_view dtype) const { return element_bytes(dtype); }
  /// What a kernel assumes of the arguments' addresses.
  virtual int alignment_of(std::string_view dtype) const { return element_bytes(dtype); }

  std::string name() const final { return description_.name; }
  void require_runnable(const DeviceInfo& device) const final;
  Problem complete(Problem problem, const DeviceInfo& device) const override;
  std::vector<Space> spaces(const Problem& problem, const DeviceInfo& device) const override;
  std::size_t peak_bytes(const Problem& problem, const Config& config) const final;
  std::optional<KernelSource> kernel(const Problem& problem, const Config& config) const final;
  std::string source_hash(const Config& config) const final;
  DryRun dry_run(const Problem& problem, const Config& config) const final;
  std::string ceiling_name(const Problem& problem, const DeviceInfo& device) const override;
  bool is_vendor_library(const Config& config) const final;
  double distance(const Problem& wanted, const Problem& stored) const override;
  Config rescale(Config config, const Problem& wanted, const Problem& stored,
                 const DeviceInfo& device) const final;

 protected:
  virtual SourceFiles source_files(const Variant& own) const;
  /// False for a stored problem whose launches depend on data that this operation does not hold,
  /// such as a matrix's factors.
  virtual bool has_data_for(const Problem& /*problem*/) const { return true; }
  /// The side of a square problem that is large enough to be a fair test of the device.
  virtual Index default_side(const Problem& problem, const DeviceInfo& device) const = 0;
  /// A power of two. The search tries it, its half and its quarter.
  virtual Index largest_chunk(const Problem& problem, std::size_t limit) const = 0;
  /// If nothing fits, it returns a plan that exceeds the limit.
  virtual std::unique_ptr<Plan> make_plan(const Budget& budget) const = 0;

 private:
  void add_streaming(Space& space, const Problem& problem, const DeviceInfo& device) const;
  bool can_gather(const Problem& problem, const DeviceInfo& device) const;
  Index first_chunk(const Problem& problem) const;

  const SourceFiles& library_;
  Description description_;
};

}  // namespace tilewright
