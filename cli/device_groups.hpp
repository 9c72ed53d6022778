// How `tune` divides the MPI ranks. Those with the same kind of device form a group, which tunes
// the whole sweep into a folder of its own. A single process is a group of one.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "cli/command.hpp"
#include "tuner/evaluation_json.hpp"
#include "tuner/tuner.hpp"

namespace tilewright {

/// The members that are not const are collective: every rank must call them.
class DeviceGroups {
 public:
  /// Throws InputError if a group's toolchains differ, since one `best.json` records only one.
  DeviceGroups(Communicator& communicator, int device);

  const DeviceInfo& device() const { return topology_.device; }
  RankGroup group() const { return {&communicator_, groups_[own_]}; }
  bool leads() const { return groups_[own_][0].rank == communicator_.rank(); }
  /// With several groups, `out` gets a folder for each.
  std::filesystem::path folder(const Text& out) const;
  /// ", with 4 ranks", or nothing.
  std::string ranks_note() const;
  /// Groups that share a processor tune one after another, within one time budget. This counts
  /// this rank's group and those after it.
  std::size_t turns_left() const { return take_turns_ ? groups_.size() - own_ : 1; }

  /// Runs `lead` on each group's leader, while the group's other ranks serve its trials.
  void work(const std::function<void()>& lead);
  /// Runs `print` on one leader after another.
  void print_in_turn(const std::function<void()>& print);
  /// Has rank 0 print the leaders' documents as one.
  void print_json(Json document, const std::vector<Outcome>& outcomes);

 private:
  Communicator& communicator_;
  RankTopology topology_;
  std::vector<std::vector<RankInfo>> groups_;
  std::size_t own_ = 0;
  bool take_turns_ = false;
};

}  // namespace tilewright
