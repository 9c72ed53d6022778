// Evaluations that were recorded earlier, by us or by another tuner.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tuner/evaluation.hpp"
#include "tuner/search/search.hpp"

namespace tilewright {

/// By problem, the latest evaluation of each configuration. A file that names no problem has one,
/// with an empty name.
using Recordings = std::map<std::string, std::vector<Evaluation>>;

/// T4 results, a Kernel Tuner cache or our journal, gzipped or not. Throws InputError.
Recordings read_recordings(const std::filesystem::path& path);

/// T4 1.0.0. Each result also names its `problem`, and a failure its `reason`.
std::string to_t4(const Recordings& recordings);

/// Runs searches against the recorded times of one problem.
class Replay {
 public:
  explicit Replay(const std::vector<Evaluation>& recorded);

  const Domain& domain() const { return *domain_; }
  /// Infinite if every configuration failed.
  double optimum_ms() const { return optimum_ms_; }
  /// What the search asked for, in order. A time budget counts the recorded times.
  std::vector<Evaluation> run(SearchOptions options) const;

 private:
  std::map<Config, Evaluation> recorded_;
  std::unique_ptr<Domain> domain_;
  double optimum_ms_;
};

}  // namespace tilewright
