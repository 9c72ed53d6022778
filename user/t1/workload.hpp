#pragma once

#include <map>
#include <set>

#include "user/t1/buffers.hpp"
#include "user/t1/operation.hpp"
#include "user/t1/reference.hpp"

namespace tilewright {

/// The check of a user's kernel. Every run starts from the arguments' own fills, and must leave the
/// guards and the inputs as they were, and the outputs as their references say.
class UserWorkload final : public Workload {
 public:
  UserWorkload(const UserKernel& kernel, Problem problem, Device& device);

  /// Throws VacuousCheck if a kernel that does no work would pass.
  void prepare() override;
  Job job(const Config& config) override;
  Job ceiling() override;
  Job reset() override;
  std::optional<std::string> check(const Job& job, Stream& stream) override;
  void clear_output() override;
  std::optional<std::string> check_output() override;
  void use_inputs(InputSet inputs) override;
  std::vector<Config> largest_dissent(const std::vector<Config>& configs,
                                      std::size_t enough) override;
  std::string bottleneck() const override { return bottleneck_; }
  Timeline trace(const Config& config) override;

  const ArgumentBuffers& buffers() const { return buffers_; }

 private:
  /// The expected outputs for one set of inputs.
  struct Expectation {
    Config author;  ///< Its outputs are the reference where the user gave none.
    std::map<std::size_t, Reference> outputs{};
    std::set<std::pair<std::size_t, std::uint64_t>> passed{};  ///< Outputs, with their checksums.
    bool knows_sensitivity = false;
  };

  Job load(const Config& config);
  std::shared_ptr<StreamedKernel> load_streamed(Config config);
  /// Returns a message if the run wrote outside a buffer or changed an input.
  std::optional<std::string> run_once(const Job& job);
  Expectation expect_from(const Config& author, InputSet inputs);
  Expectation expect_from_the_default(InputSet inputs);
  void expose_skipped_writes(const Expectation& expectation);
  std::optional<std::string> vacuity(const Expectation& expectation) const;
  std::optional<std::string> check_against(Expectation& expectation);
  void learn_sensitivity(Expectation& expectation);

  const UserKernel& kernel_;
  Problem problem_;
  const std::vector<Argument>& arguments_;
  Device& device_;
  ArgumentBuffers::Contents timed_inputs_;
  ArgumentBuffers::Contents fresh_inputs_;  ///< Made when they are first needed.
  ArgumentBuffers buffers_;
  std::map<InputSet, Expectation> expectations_;
  InputSet in_use_ = InputSet::timed;
  Config latest_;  ///< The configuration of the latest job.
  std::string bottleneck_;
};

}  // namespace tilewright
