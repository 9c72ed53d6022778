#pragma once

#include "device/rank_topology.hpp"
#include "tuner/worker/local_runner.hpp"

namespace tilewright {

/// Ranks with the same kind of device that tune together. The first is the leader, which runs the
/// search, and the others call `serve_leader`.
struct RankGroup {
  Communicator* communicator = &Communicator::alone();
  std::vector<RankInfo> ranks = {{.cores = host_threads()}};
};

/// The leader's end of a group. It sends each request to a rank, whose `LocalRunner` serves it, and
/// serves its own in the same way. MPI itself is hidden behind `Communicator`.
class MpiRunner final : public Runner {
 public:
  /// The references must outlive it.
  MpiRunner(Communicator& communicator, LocalRunner& local)
      : communicator_(communicator), local_(local) {}

  void submit(int rank, const TrialRequest& request) override;
  std::optional<TrialResult> collect(double seconds) override;
  void stop_workers(const std::vector<int>& ranks) override;

 private:
  Communicator& communicator_;
  LocalRunner& local_;
};

/// Serves the leader's requests on this rank, until the leader calls `release` for it.
void serve_leader(Communicator& communicator, const DeviceInfo& device);
void release(Communicator& communicator, int rank);

}  // namespace tilewright
