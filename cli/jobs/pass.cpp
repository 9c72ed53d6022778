#include "cli/jobs/pass.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>

#include "cli/jobs/copy_plan.hpp"
#include "device/host_threads.hpp"
#include "io/stopwatch.hpp"
#include "runtime/streaming/pipeline.hpp"
#include "runtime/streaming/rectangles.hpp"

namespace tilewright {
namespace {

constexpr std::size_t long_run = 64 * kib;
constexpr std::size_t plain_band = 16 * mib;  // A taller band only delays the first write.

/// Reads a large tile on several threads, because one cannot copy out of the page cache at the
/// speed of memory. They take bands of rows in order, so a disk still sees a forward scan.
void read_in_bands(const FileMatrix& matrix, const FileMatrix::Part& whole,
                   const FileMatrix::Moved& moved) {
  constexpr Index most_readers = 8;
  const Index band_rows =
      divide_up(plain_band, std::max<Index>(1, whole.cols * matrix.element_bytes));
  std::atomic<Index> next_row = 0;
  const auto read_bands = [&] {
    for (Index row = 0; (row = next_row.fetch_add(band_rows)) < whole.rows;) {
      FileMatrix::Part band = whole;
      band.row += row;
      band.rows = std::min(band_rows, whole.rows - row);
      band.data = static_cast<std::byte*>(whole.data) + row * whole.stride * matrix.memory_bytes();
      matrix.read(band, moved);
    }
  };
  const Index readers = std::min({whole.rows / band_rows, most_readers, Index{host_threads()}});
  std::vector<std::future<void>> others;
  for (Index i = 1; i < readers; ++i) others.push_back(std::async(read_bands));
  read_bands();
  for (std::future<void>& other : others) other.get();
}

/// Calls `move` on each run of a box that is contiguous in its file, which is seen as one row.
void for_each_run(const BoxTransfer& transfer, Index element_bytes,
                  const std::function<void(const FileMatrix::Part&)>& move) {
  for_each_rectangle(transfer.box, RowAxis::next, [&](const Rectangle& part) {
    for (Index row = 0; row < part.rows; ++row) {
      const Index in_slot = part.slot_offset + row * part.slot_stride;
      move({0, transfer.offset + part.array_offset + row * part.array_stride, 1, part.cols,
            static_cast<std::byte*>(transfer.slot) + in_slot * element_bytes, part.cols});
    }
  });
}

/// How many bytes of a tile of the output are contiguous on the disk.
std::size_t written_run_bytes(const Pass& pass) {
  const ArrayArgument tile = pass.plan->tile_shapes().output();
  if (!tile.is_tensor()) return run_bytes(pass.target, tile);
  const Tensor box = {tile.tensor.rank, tile.tensor.shape,
                      pass.arguments().output().tensor.strides};
  return first_rectangle(box, RowAxis::next).cols * pass.target.element_bytes;
}

class FileTransport final : public Transport {
 public:
  FileTransport(const Pass& pass, Writeback writeback, Device& host, Meter& meter,
                const FileMatrix::Moved& moved)
      : pass_(pass), meter_(meter), moved_(moved) {
    // Short runs share their pages with other tiles, and those pages would be written many times.
    if (writeback == Writeback::eager &&
        (pass.target.file == nullptr || written_run_bytes(pass) >= long_run))
      writeback_ = host.create_stream("tilewright writeback");
  }

  void upload(const TileTransfer& transfer, Stream& stream) override {
    meter_.time(Stage::upload, elements(transfer.slot), stream, [&] {
      stream.call([this, transfer] {
        read_in_bands(pass_.sources[transfer.argument], part(transfer), moved_);
      });
    });
  }

  void download(const TileTransfer& transfer, Stream& stream) override {
    meter_.time(Stage::download, elements(transfer.slot), stream, [&] {
      stream.call([this, &target = pass_.target_of(transfer.argument), tile = part(transfer)] {
        target.write(tile, moved_);
        flush_behind(tile.rows * tile.cols * target.element_bytes);
      });
    });
  }

  void upload_box(const BoxTransfer& transfer, Stream& stream) override {
    meter_.time(Stage::upload, transfer.box.elements(), stream, [&] {
      stream.call([this, transfer] {
        const FileMatrix& source = pass_.sources[transfer.argument];
        for_each_run(transfer, source.element_bytes,
                     [&](const FileMatrix::Part& run) { source.read(run, moved_); });
      });
    });
  }

  void download_box(const BoxTransfer& transfer, Stream& stream) override {
    meter_.time(Stage::download, transfer.box.elements(), stream, [&] {
      stream.call([this, transfer] {
        const FileMatrix& target = pass_.target;
        for_each_run(transfer, target.element_bytes,
                     [&](const FileMatrix::Part& run) { target.write(run, moved_); });
        flush_behind(transfer.box.elements() * target.element_bytes);
      });
    });
  }

  /// Call this after the last download has run. It throws if the disk has refused a tile.
  void await_writeback() {
    if (writeback_) writeback_->synchronize();
  }

 private:
  static FileMatrix::Part part(const TileTransfer& transfer) {
    const Matrix& slot = transfer.slot;
    return {transfer.row, transfer.col, slot.rows, slot.cols, slot.data, slot.stride};
  }

  // This is fdatasync and not sync_file_range, which would leave the data in the drive's own cache.
  // The bytes that arrive during one flush all go into the next.
  void flush_behind(std::size_t written) {
    const std::size_t before = unflushed_.fetch_add(written);
    if (!writeback_ || before >= plain_band || before + written < plain_band) return;
    writeback_->call([this] {
      unflushed_ = 0;
      if (pass_.targets.empty()) pass_.target.flush();
      for (const auto& [argument, target] : pass_.targets) target.flush();
    });
  }

  const Pass& pass_;
  Meter& meter_;
  const FileMatrix::Moved& moved_;
  std::atomic<std::size_t> unflushed_ = 0;  ///< Bytes written since the last flush began.
  std::unique_ptr<Stream> writeback_;
};

std::size_t largest_band(std::size_t host_limit) { return host_limit / pass_streams / 256 * 256; }

}  // namespace

Loads Pass::run(Shard shard, std::byte* memory, Writeback writeback,
                const FileMatrix::Moved& moved) const {
  std::mutex computing;
  const LaunchStep launch = [&](const Arguments& tiles, Stream& stream) {
    stream.call([&, tiles] {
      const std::scoped_lock lock(computing);
      compute(tiles);
    });
  };
  const std::unique_ptr<Device> host = open_cpu({});
  Meter meter(*host);
  FileTransport transport(*this, writeback, *host, meter, moved);
  const PlanShard own(*plan, shard);
  Pipeline(own, memory, launch, *host, meter).run(arguments(), transport);
  Loads loads = meter.read();
  const Stopwatch waiting;
  transport.await_writeback();
  loads[Stage::download].seconds += waiting.seconds();
  return loads;
}

std::vector<ShardSize> Pass::shard_sizes(int ranks) const {
  StoredBytes stored;
  for (int i = 0; i < std::ssize(sources); ++i) {
    if (sources[i].conversion) stored[i] = sources[i].element_bytes;
  }
  if (target.conversion) stored[arguments().output_index()] = target.element_bytes;
  return shard_sizes_of(*plan, ranks, arguments().reads_output(), stored);
}

FileMatrix matrix_in(const NpyFile& array, const Matrix& shape, Index element_bytes) {
  return {&array.file, array.name, array.data_offset, shape.rows, shape.cols, element_bytes};
}

Pass copy_pass(std::string purpose, const FileMatrix& from, const FileMatrix& to,
               std::size_t host_limit) {
  const Matrix whole = dense(from.rows, from.cols);
  const std::size_t band = std::min(largest_band(host_limit),
                                    from.strip_cols == to.strip_cols ? plain_band : host_limit);
  const ElementType type = opaque_type(static_cast<int>(from.element_bytes));
  const Budget budget = {{{whole, type}, {whole, type, Use::write}}, host_limit, pass_streams, 0};
  return {std::move(purpose), std::make_unique<CopyPlan>(band, budget), {from}, to};
}

std::size_t run_bytes(const FileMatrix& matrix, const Matrix& tile) {
  return (tile.cols >= matrix.cols ? elements(tile) : tile.cols) * matrix.element_bytes;
}

bool worth_regrouping(const FileMatrix& matrix, Index strip_cols, std::size_t run,
                      std::size_t host_limit) {
  if (run >= long_run || strip_cols >= matrix.cols) return false;
  // Regrouping reads bands of whole rows, and writes each strip's part of a band as one run.
  const Index band_rows =
      std::min<Index>(matrix.rows, largest_band(host_limit) / (matrix.cols * matrix.element_bytes));
  return static_cast<std::size_t>(band_rows * strip_cols * matrix.element_bytes) >= 4 * run;
}

}  // namespace tilewright
