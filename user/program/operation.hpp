#pragma once

#include "tuner/measure/program.hpp"
#include "user/program/builder.hpp"
#include "user/program/timed_kernels.hpp"

namespace tilewright {

/// What a program's candidates were checked by, as `best.json` records it.
inline constexpr std::string_view baseline_as_reference = "baseline's outputs";
inline constexpr std::string_view exit_as_reference = "exit status";

/// A user's whole CUDA program. Its problem is its name, the type "user" and the size 1, because
/// the program chooses its own data.
class UserProgram final : public ProgramOperation {
 public:
  /// Reads the sources, and finds the parameters in them. Throws InputError.
  explicit UserProgram(program::Spec spec);
  UserProgram(const UserProgram&) = delete;
  UserProgram& operator=(const UserProgram&) = delete;

  const program::Spec& spec() const { return spec_; }
  const program::TimedKernels& timed_kernels() const { return timed_kernels_; }
  Problem problem() const { return {name(), "user", {1}}; }
  /// The arguments with which `tilewright-worker` loads the same program.
  std::vector<std::string> worker_words() const;
  std::vector<std::filesystem::path> source_files() const;
  void require_compiler() const;
  /// As `require_runnable`, for a run that is not timed.
  void require_startable(const DeviceInfo& device) const;

  /// The configuration that changes nothing, if that builds. A program that needs its names defined
  /// from outside gets the first values of those. Throws InputError if that does not build either.
  Config baseline(int capability) const;
  /// Builds the configuration unless that is cached, and makes a working copy for one run of it.
  program::Invocation prepare(const Config& config, int capability,
                              const std::filesystem::path& scratch) const;
  /// A unified diff that gives the sources these values. Its paths start from the current folder if
  /// that holds the files, and else from the program's.
  std::string patch(const Config& config) const;

  std::string name() const override { return space_.variant; }
  Problem complete(Problem /*asked*/, const DeviceInfo& /*device*/) const override {
    return problem();
  }
  std::vector<Space> spaces(const Problem& /*problem*/,
                            const DeviceInfo& /*device*/) const override {
    return {space_};
  }
  std::size_t peak_bytes(const Problem& /*problem*/, const Config& /*config*/) const override {
    return 0;
  }
  std::optional<KernelSource> kernel(const Problem& /*problem*/,
                                     const Config& /*config*/) const override {
    return std::nullopt;
  }
  std::optional<std::string> build_id(const Problem& problem, const Config& config) const override;
  Build build(const Problem& problem, const Config& config, int capability) const override;
  std::string source_hash(const Config& config) const override;
  std::string inputs_hash() const override;
  std::optional<KernelRecord> record() const override;
  bool owns(const Entry& entry) const override;
  std::string reference() const override;
  void require_runnable(const DeviceInfo& device) const override;

  double distance(const Problem& /*wanted*/, const Problem& /*stored*/) const override { return 0; }
  Work work(const Problem& /*problem*/) const override { return {}; }
  /// A winner is compared with the time of the unchanged program.
  std::string ceiling_name(const Problem& /*problem*/,
                           const DeviceInfo& /*device*/) const override {
    return "baseline";
  }
  std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const override;
  std::unique_ptr<ProgramRunner> runner(const DeviceInfo& device,
                                        double timeout_seconds) const override;

 private:
  std::filesystem::path built(const Config& config, int capability) const;

  program::Spec spec_;
  program::TimedKernels timed_kernels_;
  program::Sources sources_;
  program::Parameters parameters_;
  program::Builder builder_;
  Space space_;
};

}  // namespace tilewright
