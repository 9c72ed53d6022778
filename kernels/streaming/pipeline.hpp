#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "device/arena.hpp"
#include "kernels/streaming/plan.hpp"

namespace tilewright {

/// Enqueues a variant on operands in device memory.
using Launch = std::function<void(const Operands&, Stream&)>;

/// Runs any operation's plan. Steps on one stream run in order. When a slot passes from one stream
/// to another, the new stream waits for the old, so a plan never spells out a dependency.
class Pipeline final : private StepSink {
 public:
  /// Takes the plan's slots from the arena, which must outlive the pipeline.
  Pipeline(std::unique_ptr<Plan> plan, int element_bytes, Launch launch, Device& device,
           Arena& arena);

  /// Returns, or throws, only once nothing uses the operands any more.
  void run(const Operands& operands);

 private:
  struct Slot {
    std::byte* data = nullptr;
    Stream* last_user = nullptr;
  };

  void upload(const Transfer& step) override;
  void compute(const Compute& step) override;
  void download(const Transfer& step) override;

  /// The tile as a matrix, which `stream` may now read and write.
  Matrix acquire(const Tile& tile, Stream& stream);
  Matrix host_part(const Transfer& step) const;
  void copy(const Matrix& to, const Matrix& from, Stream& stream) const;

  std::unique_ptr<Plan> plan_;
  int element_bytes_;
  Launch launch_;
  Operands operands_;
  std::vector<Slot> slots_;
  std::unique_ptr<Event> handover_;
  std::vector<std::unique_ptr<Stream>> streams_;
};

}  // namespace tilewright
