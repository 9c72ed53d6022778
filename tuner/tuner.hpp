#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "tuner/distributed/mpi_runner.hpp"
#include "tuner/journal.hpp"
#include "tuner/outcome.hpp"
#include "tuner/pipeline/scheduler.hpp"
#include "tuner/trial_cache.hpp"

namespace tilewright {

struct TunerOptions {
  std::filesystem::path folder;  ///< Holds `best.json` and the journal.
  WorkerOptions worker{};
  bool fresh = false;  ///< Measure again what the journal already holds.
  RankGroup group{};
  std::optional<int> compilers{};  ///< On each rank. By default they follow its cores.
};

/// Throws InputError if the device cannot measure the problem's objective.
void require_measurable(const Problem& problem, const DeviceInfo& device);

/// Takes a problem from its space to `best.json`. It holds no CUDA context itself.
class Tuner {
 public:
  /// Throws at once if the folder's `best.json` is damaged or another device's.
  Tuner(DeviceInfo device, TunerOptions options);

  Outcome tune(const Operation& operation, const Problem& problem, const Selection& selection,
               const SearchOptions& search, const Progress& progress);
  /// Announces a problem that will be tuned later, so that idle compilers can build for it. That is
  /// possible only where the search takes the whole space.
  void expect(const Operation& operation, const Problem& problem, const Selection& selection,
              const SearchOptions& search);

 private:
  class Run;

  /// Returns the problem with the default memory limit, unless it has a limit of its own.
  Problem limited(const Problem& problem);
  TrialCache cache_for(const Operation& operation, const Problem& problem, const Problem& limited);

  DeviceInfo device_;
  TunerOptions options_;
  Journal journal_;
  LocalRunner local_;
  std::unique_ptr<MpiRunner> mpi_;  ///< Null unless several ranks tune together.
  Scheduler scheduler_;
  std::optional<std::size_t> free_bytes_;  ///< Measured before any problem took memory.
};

}  // namespace tilewright
