// A file is to host memory as host memory is to a GPU. So the same plans and the same pipeline run
// one level up: their slots are in host memory, an upload is a read, and a download is a write.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/jobs/shard.hpp"
#include "io/file_matrix.hpp"
#include "io/npy.hpp"
#include "runtime/streaming/meter.hpp"
#include "runtime/streaming/plan.hpp"

namespace tilewright {

inline constexpr int pass_streams = 2;  ///< One tile is read while the other is written.

/// When a pass's target goes from the page cache to the disk.
enum class Writeback {
  lazy,   ///< When the system chooses. What a later pass overwrites or drops may never get there.
  eager,  ///< On another thread, beside the work on later tiles.
};

/// One pass over the data, from files to a file.
struct Pass {
  std::string purpose;  ///< For people.
  std::unique_ptr<Plan> plan;
  std::vector<FileMatrix> sources;  ///< For each argument that is read, as it is stored.
  FileMatrix target;
  /// Works on tiles in host memory, one call at a time. A pass that only copies has none.
  std::function<void(const Arguments&)> compute{};

  /// For a plan of slabs, which may write any number of arguments: in place of `target`.
  std::map<int, FileMatrix> targets{};

  const FileMatrix& target_of(int argument) const {
    return targets.empty() ? target : targets.at(argument);
  }
  /// Those that the plan was made for. They have no data.
  const Arguments& arguments() const { return plan->budget().arguments; }
  /// The traffic of each rank, in bytes of the files.
  std::vector<ShardSize> shard_sizes(int ranks) const;
  /// `memory` holds the plan's peak. `moved` is called from several threads.
  Loads run(Shard shard, std::byte* memory, Writeback writeback,
            const FileMatrix::Moved& moved) const;
};

/// The array's data, seen as a row-major matrix of that shape.
FileMatrix matrix_in(const NpyFile& array, const Matrix& shape, Index element_bytes);

/// The two have one shape, and may differ in the width of the column strips they are stored in.
Pass copy_pass(std::string purpose, const FileMatrix& from, const FileMatrix& to,
               std::size_t host_limit);

/// How many bytes of a tile are contiguous on the disk, for a row-major matrix.
std::size_t run_bytes(const FileMatrix& matrix, const Matrix& tile);

/// Whether runs that short are worth a pass that regroups the matrix into strips that wide.
bool worth_regrouping(const FileMatrix& matrix, Index strip_cols, std::size_t run,
                      std::size_t host_limit);

}  // namespace tilewright
