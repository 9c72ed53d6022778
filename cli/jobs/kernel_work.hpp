#pragma once

#include <variant>

#include "cli/jobs/kernel_request.hpp"
#include "user/streaming/streamed_kernel.hpp"

namespace tilewright {

/// Streams a user's kernel over the tiles of a pass. The pass moves the split arrays. The others
/// stay in host memory here from start to finish.
class KernelWork final : public DeviceWork {
 public:
  /// A double does not hold every 64-bit integer.
  using Number = std::variant<double, std::int64_t, std::uint64_t>;

  KernelWork(RequestedKernel requested, const FileJob& job);

  const UserKernel& kernel() const { return requested_.kernel; }
  const Argument& argument(const std::string& name) const;
  ArgumentFiles files(const std::string& name) const;
  /// Of the configuration that will run.
  const SlabCode& code() const { return code_; }
  const Config& config() const { return choice_.config; }

  /// Where rank 0 writes an array that is not split.
  void write_whole(int array, const FileMatrix& target) { targets_[array] = target; }
  /// On rank 0, once the job has run: the numbers of each reduced array, by its name.
  std::map<std::string, std::vector<Number>> reductions() const;

  Explanation explain(const Pass& pass, const std::vector<NamedStore>& stores,
                      const DeviceInfo& device, std::size_t limit) const override;
  std::string identity() const override;
  void start(const Pass& pass, detail::Runtime& runtime) override;
  Run compute(const Arguments& tiles, detail::Runtime& runtime, Loads& loads) override;
  void finish() override;

 private:
  Problem problem() const;
  Memory contents(const std::string& name) const;
  std::span<std::byte> whole(int array) const;
  std::vector<std::string> set_constants(Device& device);
  void rehearse(const Pass& pass, const std::vector<std::string>& constants);
  void require_old_contents_unread() const;
  SlabArguments with_the_rest(Arguments tiles, bool fills_outputs) const;

  RequestedKernel requested_;
  const FileJob& job_;
  std::size_t limit_;
  Choice choice_;
  SlabCode code_;
  std::map<int, FileMatrix> targets_;

  std::map<std::string, Memory> values_;  ///< Of all but the split arrays, by name.
  std::unique_ptr<StreamedKernel> streamed_;
};

}  // namespace tilewright
