#pragma once

#include "runtime/core/operation.hpp"
#include "user/callable/buffers.hpp"

namespace tilewright {

/// A CallableSpec as the tuner sees it. It has nothing to build, and runs in the caller's process.
class CallableOperation final : public Operation {
 public:
  /// The spec must outlive it. Throws InputError if it is not complete.
  explicit CallableOperation(const CallableSpec& spec);

  /// Must come before any tuning. The buffers must outlive the operation.
  void use(CallableBuffers& buffers, bool unchecked);
  Problem problem() const { return {spec_.name, "user", spec_.problem_size}; }
  static Parameters parameters_of(const Config& config);

  std::string name() const override { return spec_.name; }
  Problem complete(Problem /*problem*/, const DeviceInfo& /*device*/) const override {
    return problem();
  }
  std::vector<Space> spaces(const Problem& problem, const DeviceInfo& device) const override;
  std::size_t peak_bytes(const Problem& /*problem*/, const Config& /*config*/) const override {
    return 0;
  }
  std::optional<KernelSource> kernel(const Problem& /*problem*/,
                                     const Config& /*config*/) const override {
    return std::nullopt;
  }
  std::string source_hash(const Config& /*config*/) const override { return source_hash_; }
  std::string inputs_hash() const override { return inputs_hash_; }
  std::optional<KernelRecord> record() const override;
  bool owns(const Entry& entry) const override;
  std::string reference() const override { return reference_; }
  double distance(const Problem& wanted, const Problem& stored) const override;
  Work work(const Problem& /*problem*/) const override { return {}; }
  std::string ceiling_name(const Problem& /*problem*/,
                           const DeviceInfo& /*device*/) const override {
    return {};
  }
  std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const override;

 private:
  const CallableSpec& spec_;
  std::string source_hash_;
  CallableBuffers* buffers_ = nullptr;
  std::string inputs_hash_;
  std::string reference_;
};

}  // namespace tilewright
