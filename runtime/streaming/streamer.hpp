#pragma once

#include "runtime/streaming/pcie_transport.hpp"

namespace tilewright {

/// Runs a plan between memory and a device: a pipeline, with its transport and its meter. It keeps
/// its streams and staging buffers from run to run.
class Streamer {
 public:
  struct Options {
    PerArgument<Access> access;
    bool pins = false;     ///< Pageable arguments are pinned for each run, and not staged.
    bool gathers = false;  ///< See PcieTransport::gather_short_rows.
  };

  /// `memory` holds the plan's peak. It, the plan and the device must outlive the streamer.
  Streamer(const Plan& plan, std::byte* memory, LaunchStep launch, Device& device,
           const Options& options);

  void move_slots_to(std::byte* memory) { pipeline_.move_slots_to(memory); }

  /// Returns when all is done.
  void run(const Arguments& arguments) { run(arguments, std::numeric_limits<Index>::max()); }
  /// Runs the first few steps, which spoils the output, and applies the cost model.
  double predict_seconds(const Arguments& arguments);
  /// Records a timeline of the first steps. This overwrites part of the output.
  Timeline trace(const Arguments& arguments);

  /// Of the last run.
  const Loads& loads() const { return loads_; }

 private:
  void run(const Arguments& arguments, Index most_launches, std::size_t traced_steps = 0);

  const Plan& plan_;
  bool pins_;
  Meter meter_;
  PcieTransport transport_;
  Pipeline pipeline_;
  Loads loads_{};
};

}  // namespace tilewright
