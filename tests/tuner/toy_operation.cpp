#include "tuner/toy_operation.hpp"

#include <csignal>
#include <cstdlib>
#include <thread>

#include "tilewright/error.hpp"
#include "tuner/measure/workload.hpp"

namespace tilewright::test {
namespace {

class ToyWorkload final : public Workload {
 public:
  Job job(const Config& config) override {
    if (config["ms"] == throws_in_time && ++jobs_ > 1) throw Error("planted late failure");
    if (config["ms"] == killed_in_time && ++jobs_ > 1) std::raise(SIGKILL);
    return [this, ms = config["ms"]](Stream&) {
      if (ms == crashes) std::raise(SIGKILL);
      if (ms == throws) throw Error("planted failure");
      std::this_thread::sleep_for(std::chrono::milliseconds(ms == hangs ? 60'000 : ms));
      right_ = ms != wrong;
    };
  }

  Job ceiling() override {
    return [](Stream&) {};
  }

  std::optional<std::string> check(const Job& job, Stream& stream) override {
    job(stream);
    return right_ ? std::nullopt : std::optional("planted error");
  }

  double predict_ms(const Config& config) override {
    if (config["ms"] == throws) throw Error("planted failure");
    return 100.0 * config["ms"];
  }

 private:
  bool right_ = false;
  int jobs_ = 0;
};

}  // namespace

std::vector<Space> ToyOperation::spaces(const Problem& /*problem*/,
                                        const DeviceInfo& /*device*/) const {
  return {{"sleep", {{"ms", {1}}}, [](const Config&) { return true; }}};
}

std::optional<KernelSource> ToyOperation::kernel(const Problem& /*problem*/,
                                                 const Config& config) const {
  if (config["ms"] != does_not_compile) return std::nullopt;
  return KernelSource{"broken", "broken.cuh", {{"broken.cuh", "not CUDA"}}, {}};
}

std::optional<std::string> ToyOperation::build_id(const Problem& problem,
                                                  const Config& config) const {
  return config["ms"] == builds_for_ever ? "for ever" : Operation::build_id(problem, config);
}

Build ToyOperation::build(const Problem& problem, const Config& config, int capability) const {
  if (config["ms"] != builds_for_ever) return Operation::build(problem, config, capability);
  throw Error(std::to_string(std::system("echo $$ > \"$TILEWRIGHT_STORE.pid\" && exec sleep 600")));
}

std::unique_ptr<Workload> ToyOperation::workload(const Problem& /*problem*/,
                                                 Device& /*device*/) const {
  return std::make_unique<ToyWorkload>();
}

}  // namespace tilewright::test
