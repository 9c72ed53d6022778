#pragma once

#include <array>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "kernels/routine.hpp"
#include "tilewright/context.hpp"
#include "tuner/lookup.hpp"

namespace tilewright::detail {

Run report(const Choice& choice, std::size_t peak_bytes = 0);

/// What is behind a Context. It remembers each call that it has served, so that the same call
/// again reads no file and allocates nothing.
class Runtime {
 public:
  Runtime(const ContextOptions& options, std::unique_ptr<Device> device);

  static Runtime& of(Context& context);
  Device& device() const { return *device_; }
  const std::string& named_store() const { return named_store_; }
  /// Where operations that are made from users' code stay alive.
  std::vector<std::unique_ptr<MatrixOperation>>& own_operations() { return own_operations_; }

  /// The operands have been validated. Finds out where they are, and runs the call. The operation
  /// and the text of `dtype` must last as long as the runtime.
  Run run(const MatrixOperation& operation, std::string_view dtype, const Operands& operands,
          OptionalStream callers_stream);
  /// Of the last call.
  const Loads& loads() const { return loads_; }

 private:
  /// Plain values, unlike a Problem, so that making one is free.
  struct Call {
    const MatrixOperation* operation;
    std::string_view dtype;
    std::array<Index, 3> sides;
    Placement placement;

    Place place() const;
    auto key() const {
      return std::tie(operation, dtype, sides, placement.access, placement.column_major);
    }
    bool operator<(const Call& other) const { return key() < other.key(); }
  };

  struct Prepared {
    std::shared_ptr<Routine> routine;
    Run run;
  };

  Access access_to(const Matrix& matrix, int element_bytes, int alignment) const;
  Prepared recall_or_prepare(const Call& call, const Operands& operands);
  Prepared prepare_resident(const Call& call, const Problem& problem);
  Prepared prepare_streamed(const Call& call, Problem problem);

  std::size_t memory_limit_;
  std::string named_store_;
  std::unique_ptr<Device> device_;
  std::vector<NamedStore> stores_;
  std::vector<std::unique_ptr<MatrixOperation>> own_operations_;
  std::map<std::pair<Call, std::string>, std::shared_ptr<Routine>> resident_routines_;
  std::map<Call, Prepared> calls_;
  Loads loads_{};
};

}  // namespace tilewright::detail
