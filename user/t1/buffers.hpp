#pragma once

#include <deque>
#include <list>

#include "runtime/core/guarded_matrix.hpp"
#include "runtime/core/operation.hpp"
#include "tuner/measure/workload.hpp"
#include "user/t1/arguments.hpp"
#include "user/t1/loaded_kernel.hpp"

namespace tilewright {

/// Returns the positions of the arguments that a kernel with this signature is passed. Throws an
/// InputError if their types do not match it.
std::vector<std::size_t> passed_arguments(const std::vector<Argument>& arguments,
                                          const Signature& signature);

/// The `__constant__` variable that an argument is copied to.
struct Symbol {
  std::size_t position;
  std::span<std::byte> variable;
};

/// Throws InputError if the kernel lacks one.
std::vector<Symbol> find_symbols(const std::vector<Argument>& arguments,
                                 const LoadedKernel& kernel);

class StreamedKernel;
struct SlabArguments;

/// A user's arguments in one place, each between guard zones, and identified by position.
class ArgumentBuffers {
 public:
  /// What each argument starts as, in host memory.
  using Contents = std::vector<std::shared_ptr<std::byte>>;

  /// The arguments must outlive it.
  ArgumentBuffers(const std::vector<Argument>& arguments, Contents contents, Place place,
                  Device& device);

  /// Scalars keep their first contents.
  void load(Contents contents);
  const Contents& contents() const { return contents_; }

  /// The job launches it on these buffers. Throws InputError if they do not suit it.
  Job bind(LoadedKernel kernel);
  /// For buffers on the host: what the kernel is streamed with, once it has passed its rehearsal.
  /// It must be used only while the result of that call is held.
  std::shared_ptr<const SlabArguments> bind(StreamedKernel& kernel);
  /// For a caller that passes the buffers itself: the address of each argument's data.
  void* data(std::size_t position) const {
    return buffers_[position].memory ? buffers_[position].address : scalars_[position].get();
  }
  /// Restores every buffer that a launch may have changed. On the device it only enqueues.
  void restore(Stream& stream);

  /// Reports and repairs any write outside a buffer, or to an input, since `restore`. If there was
  /// none, `checksums` gets one checksum for each buffer.
  std::optional<std::string> find_damage(std::vector<std::uint64_t>& checksums);
  Memory read(std::size_t position);

 private:
  struct Buffer {
    std::optional<GuardedMatrix> memory{};  ///< None for a scalar or a symbol.
    void* address = nullptr;
    std::uint64_t loaded_checksum = 0;
    std::uint64_t last_checksum = 0;      ///< Its checksum when its guards were last seen intact.
    std::optional<unsigned char> byte{};  ///< Set if its initial contents are one repeated byte.
    Memory spare{};                       ///< Otherwise a copy of them, if it may be written.
    bool is_input = false;
  };

  struct Bound {
    LoadedKernel kernel;
    std::vector<void*> arguments{};
    std::vector<Symbol> symbols{};
  };

  std::shared_ptr<Bound> attach(LoadedKernel kernel);
  void restore_on_host(std::size_t position);

  void write(std::size_t position);

  const std::vector<Argument>& arguments_;
  Contents scalars_;
  Contents contents_;
  Place place_;
  Device& device_;
  std::deque<Buffer> buffers_;
  std::list<std::weak_ptr<Bound>> bound_;  ///< Their jobs own them.
};

}  // namespace tilewright
