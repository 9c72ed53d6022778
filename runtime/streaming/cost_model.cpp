#include "runtime/streaming/cost_model.hpp"

#include <algorithm>

namespace tilewright {

double predict_seconds(const Plan& plan, double work, const Probe& probe) {
  const Loads& loads = probe.loads;
  const auto at_rate_of = [&](Stage stage, double amount) {
    return loads[stage].amount > 0 ? amount * loads[stage].seconds / loads[stage].amount : 0;
  };
  // The probe may end before the first download. The upload rate then stands in, since PCIe is
  // about as fast either way.
  const bool saw_downloads = loads[Stage::download].amount > 0;
  const Traffic traffic = plan.traffic(false);
  const double up = at_rate_of(Stage::upload, traffic.bytes_up);
  const double down =
      at_rate_of(saw_downloads ? Stage::download : Stage::upload, traffic.bytes_down);
  const double compute = at_rate_of(Stage::compute, work);
  const double staging = at_rate_of(Stage::staging, traffic.bytes());
  const double pinning = loads[Stage::pinning].seconds;

  // With small tiles no stage is saturated, and the time goes on launch and event overhead.
  const double pace = (probe.seconds - pinning) * work / loads[Stage::compute].amount;
  const double unseen_down = saw_downloads ? 0 : down;
  if (plan.streams() == 1)
    return pinning + std::max({up + compute + down, staging, pace + unseen_down});
  if (traffic.bursts_down)
    return pinning + std::max({up + down, compute + down, staging, pace + unseen_down});
  return pinning + std::max({up, compute, down, staging, pace});
}

}  // namespace tilewright
