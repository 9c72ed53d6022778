#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/operation.hpp"
#include "tuner/evaluation.hpp"
#include "tuner/history.hpp"

namespace tilewright {

/// A hash of all that a result depends on: the device and its toolchain, the problem and its
/// inputs, the configuration, the kernel's source, headers and options, and the way of timing.
std::string journal_key(const Operation& operation, const Problem& problem, const Config& config,
                        const DeviceInfo& device, Cache cache);

/// Raise this whenever the check starts to accept results that it used to reject.
inline constexpr int checker_version = 2;

struct JournalLine {
  std::string key;
  Problem problem;
  Evaluation evaluation;
  Cache cache = Cache::cold;
  bool of_final = false;
  /// The key covers these two. They tell a reader which lines belong with a stored winner.
  std::string source_hash{};
  std::string toolchain{};
  std::optional<int> rank{};  ///< The rank that measured it, if several tuned together.
  int checker = checker_version;
  std::optional<History> history{};  ///< On the line that ends a tuning, which has its winner.

  bool of_search() const {
    return !of_final && !history && !key.ends_with("/predicted") && !key.ends_with("/traced") &&
           !key.ends_with("/verified") && !key.ends_with("/ragged");
  }
};

/// Skips lines that cannot be read, such as the last one of a run that was killed.
std::vector<JournalLine> parse_journal(std::string_view text);

/// `journal.jsonl`: a line for each evaluation, appended as soon as it is known.
class Journal {
 public:
  /// Makes a journal that is kept in memory and has no file.
  Journal() = default;
  explicit Journal(const std::filesystem::path& folder);

  /// The latest evaluation under the key, or null. A rejection by an older checker is ignored.
  const Evaluation* find(const std::string& key) const;
  /// Whether this process has added it.
  bool is_new(const std::string& key) const;
  /// The latest line under each key of that problem's searches.
  std::vector<const JournalLine*> searched(const Problem& problem) const;
  /// The sizes at which the latest search has rejected this configuration of the same source.
  std::vector<Shape> rejected_at(const Config& config, const std::string& source_hash) const;
  void append(const JournalLine& line);

 private:
  void remember(JournalLine line);

  std::filesystem::path path_;
  std::deque<JournalLine> lines_;              ///< In the file's order.
  std::map<std::string, std::size_t> latest_;  ///< The position of each key's last line.
  std::size_t old_lines_ = 0;
};

}  // namespace tilewright
