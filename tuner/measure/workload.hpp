#pragma once

#include "runtime/core/operation.hpp"
#include "runtime/streaming/timeline.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

/// Thrown when no candidate could fail the check, so that passing it would prove nothing.
class VacuousCheck : public InputError {
 public:
  using InputError::InputError;
};

/// A finalist must also be correct on fresh random inputs, not only on those it was timed on.
enum class InputSet { timed, fresh };

/// One problem's buffers, filled with inputs that can be generated again.
class Workload {
 public:
  virtual ~Workload() = default;

  /// Work that all checks share, so that no configuration is charged or blamed for it.
  virtual void prepare() {}
  /// The job owns its kernel and scratch memory, and must not outlive the workload. An InputError
  /// means that the configuration cannot be launched, and that the CUDA context is unharmed.
  virtual Job job(const Config& config) = 0;
  /// Whether jobs may leave work on streams other than the one that they are given.
  virtual bool may_use_any_stream() const { return false; }
  /// A job that does the same amount of work at the hardware's peak speed, such as a plain copy. It
  /// is empty if there is no such job.
  virtual Job ceiling() = 0;
  /// For host data whose `ceiling` is arithmetic: a job that moves only the least traffic that any
  /// plan needs over PCIe. The slower of the two is then the ceiling.
  virtual Job traffic_ceiling() { return {}; }
  /// A job that undoes one run before the next is timed. If it is empty, timed runs follow one
  /// another directly, and only the output of the last one can be checked.
  virtual Job reset() { return {}; }
  /// Runs the job on cleared output and says what is wrong, if anything. Random data with full
  /// mantissas is in the inputs afterwards.
  virtual std::optional<std::string> check(const Job& job, Stream& stream) = 0;
  /// Removes what earlier runs have written, so that no later one gets the credit for it.
  virtual void clear_output() {}
  /// Says what is wrong with the outputs, the inputs or the guard zones after the runs since
  /// `clear_output`, which must have finished. It is cheap if the bits match a run that passed.
  virtual std::optional<std::string> check_output() { return std::nullopt; }
  /// A `check` must follow a change to `fresh`. Jobs stay valid.
  virtual void use_inputs(InputSet /*inputs*/) {}
  /// For when the default configuration is the reference. Returns the largest group of these that
  /// agree with each other but not with the default. It may stop once the group has `enough`.
  virtual std::vector<Config> largest_dissent(const std::vector<Config>& /*configs*/,
                                              std::size_t /*enough*/) {
    return {};
  }

  /// The bottleneck of the last job, if that is known.
  virtual std::string bottleneck() const { return {}; }
  /// For host data: the cost model's estimate, which is far cheaper than a run. 0 if there is none.
  virtual double predict_ms(const Config& /*config*/) { return 0; }
  /// For host data: a timeline of the first pipeline steps of one run.
  virtual Timeline trace(const Config& /*config*/) { return {}; }
};

}  // namespace tilewright
