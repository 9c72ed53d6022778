#pragma once

#include "device/arena.hpp"
#include "runtime/streaming/streamer.hpp"
#include "user/streaming/slab_code.hpp"
#include "user/streaming/slab_table.hpp"

namespace tilewright {

/// What one run of a streamed kernel is given.
struct SlabArguments {
  /// As `SlabLayout::arguments` has them, with their data. The last says which blocks are to run,
  /// and the others need hold only those blocks' windows.
  Arguments arrays;
  /// For each of the kernel's parameters, the address of its value. Those of arrays are ignored.
  std::vector<void*> values;
};

/// A configuration of a user's kernel that is ready to run in slabs, with its slots and streams in
/// place. The library, the tuner and `tilewright run` all use this.
class StreamedKernel {
 public:
  /// Each call loads the kernel with global variables of its own.
  using Loader = std::function<LoadedKernel(const SlabCode&)>;

  /// How a run departs from the usual, mostly for a rehearsal.
  struct Trial {
    const LoadedKernel* kernel = nullptr;
    Index step = 0;                        ///< The blocks of a slab.
    std::optional<unsigned char> blank{};  ///< For the slots of all write-only arrays.
    bool closes_long_arrays = false;       ///< So every access to one is a stray.
    bool refuses_gaps = false;  ///< It is an error if a write-only array should have been uploaded.
  };

  /// `config` has the streaming parameters too. `access` is by array. Throws OutOfMemory.
  StreamedKernel(SlabCode code, Loader loader, const Config& config,
                 const std::optional<std::size_t>& limit, const PerArgument<Access>& access,
                 Device& device);
  StreamedKernel(const StreamedKernel&) = delete;
  StreamedKernel& operator=(const StreamedKernel&) = delete;

  const SlabCode& code() const { return code_; }
  const SlabPlan& plan() const { return plan_; }
  Device& device() const { return device_; }
  const LoadedKernel& kernel() const { return kernel_; }
  /// Loads it once more, with what these variables hold now.
  LoadedKernel load_copy(const std::vector<std::string>& variables) const;

  /// From now on that output is uploaded before the kernel runs.
  void upload_too(int array) { code_.layout.arrays.at(array).use = Use::update; }
  /// For all blocks. The arrays have no data yet.
  Arguments arguments() const { return code_.layout.arguments(code_.blocks()); }

  /// Returns when all is done. Throws WrongDeclaration, and then the outputs are partly written.
  /// A write-only array starts from its `blank`, whatever it held.
  void run(const SlabArguments& arguments) { run(arguments, {&kernel_, plan_.blocks_per_slab()}); }
  /// The same for write-only arrays that may hold something else, which must not matter.
  void run_over_old_contents(const SlabArguments& arguments) {
    run(arguments, {.kernel = &kernel_, .step = plan_.blocks_per_slab(), .refuses_gaps = true});
  }
  void run(const SlabArguments& arguments, const Trial& trial);
  /// Whether the last run had that fault in that array.
  bool had(Fault fault, int array) const;
  /// Records a timeline of the first steps. This overwrites part of the outputs.
  Timeline trace(const SlabArguments& arguments);
  const Loads& loads() const { return streamer_->loads(); }

  /// Frees the slots until the next run.
  void release_slots() { arena_.reset(); }

 private:
  std::byte* allocate_slots();
  Arguments begin(const SlabArguments& arguments, const Trial& trial);
  void launch(const Arguments& tiles, Stream& stream);
  Strays& strays() const { return *reinterpret_cast<Strays*>(strays_.get()); }
  bool has_strayed() const;

  SlabCode code_;
  Loader loader_;
  Device& device_;
  LoadedKernel kernel_;
  SlabPlan plan_;
  std::optional<Arena> arena_;
  Memory strays_;  ///< Pinned, so that the host sees a stray access while the run goes on.
  std::optional<Streamer> streamer_;

  // Of the run at hand.
  Trial trial_;
  SlabTable table_;
  std::vector<std::uint64_t> pointers_;  ///< By array.
  std::vector<void*> parameters_;
};

}  // namespace tilewright
