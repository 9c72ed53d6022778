#pragma once

#include <memory>
#include <vector>

#include "kernels/streaming/plan.hpp"
#include "kernels/variant.hpp"
#include "tuner/operation.hpp"

namespace tilewright {

inline constexpr Index most_streams = 16;  ///< A quarter of the largest chunk fits this many.

/// What the operations on matrices share. Resident data goes straight to a variant. Host data goes
/// through a plan, and its configurations have `streams` and `chunk` beside the variant's own.
class MatrixOperation : public Operation {
 public:
  struct Description {
    std::string name;
    std::vector<std::string> dtypes;
    std::string shape_form;              ///< Such as "MxNxK".
    std::vector<Variant> variants;       ///< Each device's ladder, from the bottom rung up.
    std::vector<Variant> tile_variants;  ///< Those that a plan runs on its tiles.
  };

  explicit MatrixOperation(Description description) : description_(std::move(description)) {}

  const Description& description() const { return description_; }
  /// The name must be one of the operation's.
  const Variant& variant(std::string_view name) const;
  std::unique_ptr<Plan> plan(const Problem& problem, const Config& config) const;

  /// Dense, and without data.
  virtual Operands operands(const Shape& shape) const = 0;

  std::string name() const final { return description_.name; }
  Problem complete(Problem problem, const DeviceInfo& device) const override;
  std::vector<Space> spaces(const Problem& problem, const DeviceInfo& device) const final;
  std::size_t peak_bytes(const Problem& problem, const Config& config) const final;
  std::optional<KernelSource> kernel(const Problem& problem, const Config& config) const final;
  std::string source_hash(const Config& config) const final;
  double distance(const Problem& wanted, const Problem& stored) const final;
  Config rescale(Config config, const Problem& wanted, const Problem& stored) const final;

 protected:
  /// Of a square problem that is large enough to be a fair test of the device.
  virtual Index default_side(const Problem& problem, const DeviceInfo& device) const = 0;
  /// A power of two. The search tries it, its half and its quarter.
  virtual Index largest_chunk(const Problem& problem, std::size_t limit) const = 0;
  /// Where the limit is too small, the plan's peak is above it.
  virtual std::unique_ptr<Plan> make_plan(const Shape& shape, const Budget& budget) const = 0;

 private:
  void add_streaming(Space& space, const Problem& problem) const;
  Index first_chunk(const Problem& problem) const;

  Description description_;
};

}  // namespace tilewright
