#pragma once

#include "tuner/measure/workload.hpp"
#include "user/callable/operation.hpp"

namespace tilewright {

/// Checks a callable's runs on the caller's own buffers.
class CallableWorkload final : public Workload {
 public:
  CallableWorkload(const CallableSpec& spec, const CallableOperation& operation,
                   CallableBuffers& buffers, Device& device)
      : spec_(spec), operation_(operation), buffers_(buffers), device_(device) {}

  void prepare() override;
  Job job(const Config& config) override;
  bool may_use_any_stream() const override { return true; }
  Job ceiling() override { return {}; }
  Job reset() override;
  std::optional<std::string> check(const Job& job, Stream& stream) override;
  void clear_output() override { buffers_.prepare_run(); }
  std::optional<std::string> check_output() override;
  std::vector<Config> largest_dissent(const std::vector<Config>& configs,
                                      std::size_t enough) override;

 private:
  CallableBuffers::Contents outputs_of(const Job& job);

  const CallableSpec& spec_;
  const CallableOperation& operation_;
  CallableBuffers& buffers_;
  Device& device_;
  CallableBuffers::Contents expected_;
};

}  // namespace tilewright
