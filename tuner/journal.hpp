#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tuner/evaluation.hpp"
#include "tuner/operation.hpp"

namespace tilewright {

/// Covers all that a result depends on: the device and its toolchain, the problem and so its
/// inputs, the configuration, the kernel's source, headers and options, and the way of timing.
std::string journal_key(const Operation& operation, const Problem& problem, const Config& config,
                        const DeviceInfo& device);

/// `journal.jsonl`: a line for each evaluation, appended as soon as it is known.
class Journal {
 public:
  /// Passes over lines that cannot be read, such as the last one of a run that was killed.
  explicit Journal(const std::filesystem::path& folder);

  /// The latest evaluation under the key, or null.
  const Evaluation* find(const std::string& key) const;
  void append(const std::string& key, const Problem& problem, const Evaluation& evaluation);

 private:
  std::filesystem::path path_;
  std::map<std::string, Evaluation> evaluations_;
};

}  // namespace tilewright
