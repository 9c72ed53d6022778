#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <vector>

#include "cli/jobs/device_work.hpp"
#include "device/rank_topology.hpp"
#include "io/file_lock.hpp"

namespace tilewright {

struct FileOptions {
  ContextOptions context{};
  /// For a rank's tiles in host memory. By default a host's ranks share a quarter of what is
  /// available.
  std::optional<std::size_t> host_limit{};
  Communicator* communicator = &Communicator::alone();
  /// For a dry run: plans for this many ranks, and assumes that their hosts have enough memory.
  std::optional<int> planned_ranks{};
  /// The job will only be explained, so it takes no lock on its output.
  bool dry_run = false;
};

/// A sequence of passes that writes `.npy` files. The files get their names only once all of them
/// are complete. Until `run`, a job has written nothing and holds no memory, so it can be
/// explained. All ranks make the same job, and each runs its shard of every pass.
class FileJob {
 public:
  /// A job that names no output here may add any number later.
  explicit FileJob(const FileOptions& options, std::filesystem::path output = {});
  FileJob(const FileJob&) = delete;
  FileJob& operator=(const FileJob&) = delete;

  /// These throw InputError. An input stays open as long as the job, and `protect` refuses an
  /// output that is that file.
  const NpyFile& open(const std::filesystem::path& path) { return inputs_.emplace_back(path); }
  /// For a job that reads the file that it replaces. It waits for other such jobs on that file, and
  /// keeps later ones waiting, so that each starts from the result of the one before.
  const NpyFile& open_output() { return open_output(path_); }
  const NpyFile& open_output(const std::filesystem::path& path);
  void protect(const std::filesystem::path& input, std::string_view cure = "give it another name");
  void add(Pass pass);
  /// Its tiles go to the device, through the library's own call.
  void add_on_device(Pass pass, std::shared_ptr<const MatrixOperation> operation,
                     std::string dtype) {
    add_on_device(std::move(pass), library_call(std::move(operation), std::move(dtype)));
  }
  void add_on_device(Pass pass, std::unique_ptr<DeviceWork> work);

  /// Sets the output's header, and gives its data, seen as a row-major matrix of that shape.
  FileMatrix output(const NpyHeader& header, const Matrix& shape, Index element_bytes) {
    return output(path_, header, shape, element_bytes);
  }
  FileMatrix output(const std::filesystem::path& path, const NpyHeader& header, const Matrix& shape,
                    Index element_bytes);
  /// An unnamed file beside the output, for a copy of `like` that is stored in column strips.
  FileMatrix scratch(const FileMatrix& like, Index strip_cols);

  const std::filesystem::path& output_path() const { return path_; }
  std::vector<std::filesystem::path> output_paths() const;
  std::vector<NamedStore> stores() const { return load_stores(context_.configs, device()); }
  /// This rank's limit on device memory. It is 0 if the CPU works with no limit.
  std::size_t device_limit() const;
  const DeviceInfo& device() const { return topology_.device; }
  Communicator& communicator() const { return communicator_; }
  /// If not, the host does all the work.
  bool uses_device() const { return work_ != nullptr; }
  std::size_t host_limit() const { return host_limit_; }
  /// A host limit that is low enough to give each rank a few tiles of a pass over that many bytes.
  /// It is only for passes whose result does not depend on the tiling.
  std::size_t limit_to_divide(std::size_t bytes) const;
  const std::deque<Pass>& passes() const { return passes_; }
  std::size_t host_bytes() const;
  /// By rank: the traffic of all passes, and the blocks of the one that computes.
  const std::vector<ShardSize>& shard_sizes() const { return shard_sizes_; }
  /// The bytes that all ranks read and write.
  double disk_bytes() const;
  /// A lower bound: each input is read once, and each output is written once.
  double least_disk_bytes() const;

  /// Explains the device's plan for the largest tile. It needs `uses_device()`.
  Explanation explain() const;
  /// `progress` gets how much of this rank's shard is done, on any thread but never on two at once.
  /// The result has the first tile's configuration, and its bottleneck may also be "disk read" or
  /// "disk write".
  Run run(const std::function<void(double)>& progress);

 private:
  struct PlannedFile {
    std::filesystem::path path;  ///< For scratch, that of the output which it lies beside.
    std::size_t bytes = 0;
    std::string preamble{};  ///< Scratch has none.
    Descriptor file{};       ///< Passes point here before there is a file.
  };

  void require_protected(const std::filesystem::path& output) const;
  void require_one_plan() const;
  void require_unchanged_inputs() const;
  Memory take_memory();
  void compute_on_device(const Arguments& tiles);

  ContextOptions context_;
  Communicator& communicator_;
  RankTopology topology_;
  std::size_t host_limit_;
  std::filesystem::path path_;
  bool dry_run_;
  /// On rank 0, for each output that is an input too.
  std::map<std::filesystem::path, std::optional<FileLock>> locks_;
  std::map<std::filesystem::path, std::string> protected_;  ///< With each error's advice.
  std::deque<NpyFile> inputs_;
  std::deque<PlannedFile> files_;
  std::deque<Pass> passes_;
  std::vector<ShardSize> shard_sizes_;

  const Pass* device_pass_ = nullptr;
  std::optional<detail::Runtime> runtime_;
  std::unique_ptr<DeviceWork> work_;  ///< It may hold memory of the runtime's device.
  Run run_;
  Loads device_loads_{};
};

/// For an operation that lasts as long as the program.
inline std::shared_ptr<const MatrixOperation> borrowed(const MatrixOperation& operation) {
  return {&operation, [](const MatrixOperation*) {}};
}

}  // namespace tilewright
