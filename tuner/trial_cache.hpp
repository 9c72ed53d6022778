#pragma once

#include <optional>
#include <string>

#include "tuner/journal.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilewright {

/// One problem's view of the journal. It makes the keys, and decides which results may be reused.
class TrialCache {
 public:
  struct Options {
    WorkerOptions worker{};
    bool fresh = false;  ///< Reuse nothing.
                         /// Under MPI, the rank that is recorded for a result with none.
    std::optional<int> own_rank{};
  };

  /// The references must outlive it.
  TrialCache(Journal& journal, const Operation& operation, Problem problem, const Problem& limited,
             const DeviceInfo& device, Options options)
      : journal_(journal),
        options_(std::move(options)),
        device_(device),
        operation_(operation),
        problem_(std::move(problem)),
        limited_(limited) {}

  std::string key(const Config& config) const;
  /// Returns null if the key is unknown, and always under `--fresh`.
  const Evaluation* find(const std::string& own_key) const;
  /// Whether this run has evaluated it.
  bool is_new(const Config& config) const { return journal_.is_new(key(config)); }
  /// Returns a result that a search which prunes times over `prune_above_ms` may reuse, or null.
  const Evaluation* recall(const Config& config, double prune_above_ms) const;
  /// All of the domain's points whose results may be reused, best first. Results arrive in no
  /// repeatable order, so a guided search resumes from these, and does not retrace its path.
  std::vector<Point> known_points(const Domain& domain) const;

  void record(const std::string& own_key, const Evaluation& evaluation,
              std::optional<int> rank = {});
  void record_search(const Evaluation& result, std::optional<int> rank = {});
  void record_final(const std::string& own_key, const Evaluation& result);
  bool has_history(const Config& winner) const { return find(key(winner) + "/history") != nullptr; }
  /// A trial that the time budget cut off, after that many seconds. `recall_cut` returns it unless
  /// there is now over twice that time left.
  Evaluation record_cut(const Config& config, double seconds);
  const Evaluation* recall_cut(const Config& config, double seconds_left) const;
  void record_history(const Evaluation& winner, const History& history);

 private:
  std::string timed_out_key(const std::string& usual) const;
  JournalLine line(const std::string& own_key, const Evaluation& evaluation) const;

  Journal& journal_;
  Options options_;
  const DeviceInfo& device_;
  const Operation& operation_;
  Problem problem_;
  const Problem& limited_;  ///< The problem with the default memory limit, if it has none.

  mutable std::map<Config, std::string> keys_;
};

}  // namespace tilewright
