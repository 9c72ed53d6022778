#pragma once

#include <array>
#include <map>
#include <memory>

#include "kernels/routine.hpp"
#include "tilewright/context.hpp"
#include "tuner/lookup.hpp"

namespace tilewright::detail {

/// What is behind a Context. It remembers each call that it has served, so that the same call
/// again reads no file and allocates nothing.
class Runtime {
 public:
  /// Plain values, unlike a Problem, so that making one is free.
  struct Call {
    const MatrixOperation* operation;
    std::string_view dtype;  ///< A literal.
    std::array<Index, 3> sides;
    int side_count;
    Place data = Place::device;

    auto operator<=>(const Call&) const = default;  // NOLINT(modernize-use-nullptr): clang 14 errs.
  };

  explicit Runtime(const ContextOptions& options);

  static Runtime& of(Context& context);
  const DeviceInfo& device() const { return device_->info(); }

  /// The operands have been validated. Finds out where they are, and runs the call.
  Run run(Call call, const Operands& operands, OptionalStream callers_stream);

 private:
  struct Prepared {
    std::shared_ptr<Routine> routine;
    Run run;
  };

  Place place_of(const Operands& operands, int element_bytes) const;
  Prepared recall_or_prepare(const Call& call);
  Prepared prepare(const Call& call, std::size_t limit);

  std::size_t memory_limit_;
  std::unique_ptr<Device> device_;
  std::vector<NamedStore> stores_;
  std::map<std::string, std::shared_ptr<Routine>> resident_routines_;
  std::map<Call, Prepared> calls_;
};

}  // namespace tilewright::detail
