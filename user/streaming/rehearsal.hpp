// Before a streamed kernel runs, a small part of its grid is run both at once and in slabs, and the
// two are compared. Every slab of the real run has its accesses checked as well, but a rehearsal
// finds most faults before any output is touched, and some that no single access shows.
#pragma once

#include "user/streaming/streamed_kernel.hpp"
#include "user/t1/number_type.hpp"

namespace tilewright {

class Rehearsal {
 public:
  /// Gives the arguments for some blocks: their arrays must hold at least those blocks' windows.
  using Fetch = std::function<SlabArguments(const Range& blocks)>;

  /// `constants` names the variables that the caller has set.
  Rehearsal(StreamedKernel& kernel, std::vector<std::string> constants, Fetch fetch);

  /// What the write-only arrays hold before the real run.
  enum class Outputs : unsigned char { anything, blank };

  /// Tries the first and the last slab, of at most that many blocks. Throws WrongDeclaration. It
  /// leaves the arrays as they were, and may tell the kernel to upload an output that is not blank.
  void run(Index most_blocks = std::numeric_limits<Index>::max(),
           Outputs outputs = Outputs::anything);
  /// For partial results that will be combined on the host: throws WrongDeclaration if that would
  /// not give what the kernel does.
  void require_reduction(int array, const NumberType& type, Index most_blocks);

 private:
  /// For each array, the bytes that some blocks may write. An input has none.
  using Contents = std::vector<std::vector<std::byte>>;

  Range slab_at_the_start(Index most_blocks) const;
  Range slab_at_the_end(Index most_blocks) const;
  void select(const Range& blocks);
  std::span<std::byte> writable(int array) const;
  Contents read() const;
  void write(const Contents& contents) const;
  Contents outcome(const SlabArguments& arguments, StreamedKernel::Trial trial) const;
  Contents at_once() const;
  void find_unwritten_outputs(const Contents& resident, Outputs outputs);
  void require_long_indices(const Range& first, const Range& last);
  bool strays_in(const Range& blocks, StreamedKernel::Trial trial);

  StreamedKernel& kernel_;
  const SlabLayout& layout_;
  std::vector<std::string> constants_;
  Fetch fetch_;

  // Of the blocks at hand.
  Range blocks_;
  SlabArguments arguments_;
  Contents before_;
};

}  // namespace tilewright
