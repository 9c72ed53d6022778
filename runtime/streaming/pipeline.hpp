#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "runtime/streaming/meter.hpp"
#include "runtime/streaming/plan.hpp"

namespace tilewright {

/// The upload or download of one tile, in storage order: a column-major tile has its rows and
/// columns exchanged.
struct TileTransfer {
  int argument;  ///< Its position in the call's list.
  Index row;
  Index col;
  Matrix array;  ///< The tile within the caller's array.
  Matrix slot;
};

/// The upload or download of a box of a tensor. Its slot holds `box.packed()`.
struct BoxTransfer {
  int argument;
  Tensor box;    ///< With the strides of the caller's array.
  Index offset;  ///< Elements from that array's lowest address to the box's.
  void* array;   ///< The box's lowest address.
  void* slot;
};

/// Moves tiles between the caller's arrays and the slots: over PCIe, or from and to files.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual void upload(const TileTransfer& transfer, Stream& stream) = 0;
  virtual void download(const TileTransfer& transfer, Stream& stream) = 0;
  /// Only a transport that serves plans for tensors need have these.
  virtual void upload_box(const BoxTransfer& transfer, Stream& stream);
  virtual void download_box(const BoxTransfer& transfer, Stream& stream);
  /// Completes any work that is on no stream. It is called after a failure too.
  virtual void finish() {}
};

/// Binds the arguments of one step, and enqueues the variant on them.
using LaunchStep = std::function<void(const Arguments&, Stream&)>;

/// Runs any operation's plan. Steps on one stream run in order. When a slot passes from one stream
/// to another, the new stream waits for the old, so a plan never spells out a dependency.
class Pipeline final : private StepSink {
 public:
  /// `memory` holds the plan's peak. It and the other references must outlive the pipeline.
  Pipeline(const Plan& plan, std::byte* memory, LaunchStep launch, Device& device, Meter& meter);

  /// Lays the slots out in other memory of the same size.
  void move_slots_to(std::byte* memory);

  /// Returns, or throws, only once nothing uses the arguments any more. A run that is cut short at
  /// `most_launches` is good only for its timing.
  void run(const Arguments& arguments, Transport& transport,
           Index most_launches = std::numeric_limits<Index>::max());

 private:
  struct Slot {
    std::byte* data = nullptr;
    std::size_t bytes = 0;
    Stream* last_user = nullptr;
    std::unique_ptr<Event> released{};  ///< Only for a slot that has ever changed streams.
  };

  void upload(const Tile& tile, int stream) override;
  void compute(const Compute& step, int stream) override;
  void download(const Tile& tile, int stream) override;

  void acquire(const Tile& tile, Stream& stream);
  void release(const Tile& tile, Stream& stream);

  bool in_reach(const Tile& tile) const {
    return tile.argument != no_argument && plan_.budget().in_reach[tile.argument];
  }
  ArrayArgument describe(const Tile& tile) const;
  ArrayArgument in_array(const Tile& tile) const;
  ArrayArgument in_slot(const Tile& tile) const;
  TileTransfer transfer(const Tile& tile) const;
  BoxTransfer box_transfer(const Tile& tile) const;

  const Plan& plan_;
  LaunchStep launch_;
  Device& device_;
  Meter& meter_;
  Arguments arguments_;
  Arguments step_arguments_;  ///< Kept here, so that a step fills in only what differs.
  Transport* transport_ = nullptr;
  Index launches_left_ = 0;
  std::vector<Slot> slots_;
  std::vector<std::unique_ptr<Stream>> streams_;
  int launch_streams_ = 0;     ///< How many of them, from the first, run the variant.
  Stream* uploads_ = nullptr;  ///< Null where each stream does its own copies.
  Stream* downloads_ = nullptr;
};

}  // namespace tilewright
