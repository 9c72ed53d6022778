#include "cli/device_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "tilewright/error.hpp"
#include "tuner/distributed/mpi_runner.hpp"

namespace tilewright {

DeviceGroups::DeviceGroups(Communicator& communicator, int device)
    : communicator_(communicator), topology_(find_topology(communicator, "tune", device)) {
  std::map<std::string, std::size_t> group_on;  // By processor.
  for (const RankInfo& info : topology_.ranks) {
    const std::size_t group =
        std::ranges::find(groups_, info.device_name,
                          [](const std::vector<RankInfo>& ranks) { return ranks[0].device_name; }) -
        groups_.begin();
    if (group == groups_.size()) groups_.emplace_back();
    groups_[group].push_back(info);
    if (info.rank == communicator.rank()) own_ = group;
    // A CPU's name includes its thread count, so one CPU may be in several groups.
    if (group_on.try_emplace(info.processor, group).first->second != group) take_turns_ = true;

    if (const RankInfo& leader = groups_[group][0]; info.toolchain != leader.toolchain) {
      throw InputError(fmt::format("{} has {}, and {} has {}: tune a {} on hosts that agree",
                                   leader.name(), leader.toolchain, info.name(), info.toolchain,
                                   info.device_name));
    }
  }
}

std::filesystem::path DeviceGroups::folder(const Text& out) const {
  if (!out) return default_folder(device());
  const std::filesystem::path named = *out;
  return groups_.size() == 1 ? named : named / device().folder_name();
}

std::string DeviceGroups::ranks_note() const {
  const std::size_t ranks = groups_[own_].size();
  return communicator_.size() == 1 ? ""
                                   : fmt::format(", with {} rank{}", ranks, ranks == 1 ? "" : "s");
}

void DeviceGroups::work(const std::function<void()>& lead) {
  for (std::size_t turn = 0; turn < (take_turns_ ? groups_.size() : 1); ++turn) {
    const bool ours = !take_turns_ || turn == own_;
    if (ours && leads()) {
      lead();
      for (const RankInfo& info : groups_[own_]) {
        if (info.rank != communicator_.rank()) release(communicator_, info.rank);
      }
    } else if (ours) {
      serve_leader(communicator_, device());
    }
    communicator_.gather("end a sweep");
  }
}

void DeviceGroups::print_in_turn(const std::function<void()>& print) {
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (group == own_ && leads()) print();
    if (communicator_.size() > 1) std::fflush(stdout);
    communicator_.gather("print a summary");
  }
}

void DeviceGroups::print_json(Json document, const std::vector<Outcome>& outcomes) {
  for (std::size_t i = 0; communicator_.size() > 1 && i < groups_[own_].size(); ++i) {
    const RankInfo& info = groups_[own_][i];
    std::size_t measured = 0;
    for (const Outcome& outcome : outcomes)
      measured += outcome.measured_by.contains(info.rank) ? outcome.measured_by.at(info.rank) : 0;
    document["ranks"].push_back({{"rank", info.rank}, {"host", info.host}, {"measured", measured}});
  }
  const std::vector<std::string> all =
      communicator_.gather("report", leads() ? one_line(document) : "");
  print_in_turn([&] {
    if (communicator_.rank() != 0) return;
    for (std::size_t group = 1; group < groups_.size(); ++group)
      document["other_devices"].push_back(Json::parse(all[groups_[group][0].rank]));
    fmt::print("{}", indented(document));
  });
}

}  // namespace tilewright
