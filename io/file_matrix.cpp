#include "io/file_matrix.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <span>
#include <vector>

#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr std::size_t longest_call = 64 * mib;  // Caps each system call, so that progress shows.

/// Batches buffers that are adjacent in the file into one preadv or pwritev call.
class Transfer {
 public:
  Transfer(const FileMatrix& matrix, bool writing, const FileMatrix::Moved& moved)
      : matrix_(matrix), writing_(writing), moved_(moved) {}

  void add(std::size_t offset, std::byte* data, std::size_t bytes) {
    if (offset != offset_ + bytes_ || pieces_.size() == IOV_MAX || bytes_ >= longest_call) {
      flush();
      offset_ = offset;
    }
    pieces_.push_back({data, bytes});
    bytes_ += bytes;
  }

  void flush() {
    for (std::span<iovec> rest = pieces_; !rest.empty();) {
      const ssize_t count = TEMP_FAILURE_RETRY((writing_ ? pwritev : preadv)(
          matrix_.file->get(), rest.data(), static_cast<int>(rest.size()),
          static_cast<off_t>(offset_)));
      if (count < 0) throw_system_error((writing_ ? "write " : "read ") + matrix_.name);
      if (count == 0) throw Error(matrix_.name + " was cut short while it was in use");
      offset_ += count;
      moved_(count);
      rest = skip(rest, count);
    }
    pieces_.clear();
    bytes_ = 0;
  }

 private:
  static std::span<iovec> skip(std::span<iovec> pieces, std::size_t bytes) {
    for (; !pieces.empty() && bytes >= pieces[0].iov_len; pieces = pieces.subspan(1)) {
      bytes -= pieces[0].iov_len;
    }
    if (bytes > 0)
      pieces[0] = {static_cast<std::byte*>(pieces[0].iov_base) + bytes, pieces[0].iov_len - bytes};
    return pieces;
  }

  const FileMatrix& matrix_;
  bool writing_;
  const FileMatrix::Moved& moved_;
  std::vector<iovec> pieces_;
  std::size_t offset_ = 0;
  std::size_t bytes_ = 0;
};

void move(const FileMatrix& matrix, const FileMatrix::Part& part, bool writing,
          const FileMatrix::Moved& moved) {
  Transfer transfer(matrix, writing, moved);
  const std::int64_t size = matrix.element_bytes;
  for (std::int64_t col = part.col, cols = 0; col < part.col + part.cols; col += cols) {
    const std::int64_t left = col / matrix.strip_cols * matrix.strip_cols;
    const std::int64_t width = std::min(matrix.strip_cols, matrix.cols - left);
    cols = std::min(left + width, part.col + part.cols) - col;

    // Rows that are contiguous both in the file and in memory are moved as one.
    const bool joined = cols == width && cols == part.stride;
    const std::size_t row_bytes = (joined ? part.rows : 1) * cols * size;
    for (std::int64_t row = 0; row < (joined ? 1 : part.rows); ++row) {
      const std::size_t offset =
          matrix.offset + (left * matrix.rows + (part.row + row) * width + col - left) * size;
      auto* const data =
          static_cast<std::byte*>(part.data) + (row * part.stride + col - part.col) * size;
      for (std::size_t done = 0; done < row_bytes; done += longest_call) {
        transfer.add(offset + done, data + done, std::min(longest_call, row_bytes - done));
      }
    }
  }
  transfer.flush();
}

/// The part as the file's narrower elements occupy it, packed at the start of each contiguous run.
FileMatrix::Part unconverted(const FileMatrix& matrix, FileMatrix::Part part) {
  if (part.stride != part.cols) part.stride *= matrix.memory_bytes() / matrix.element_bytes;
  return part;
}

/// Calls `function(data, count)` for each contiguous run of elements in the part's memory.
template <class Function>
void for_each_run(const FileMatrix& matrix, const FileMatrix::Part& part,
                  const Function& function) {
  auto* const data = static_cast<std::byte*>(part.data);
  if (part.stride == part.cols) return function(data, part.rows * part.cols);
  for (std::int64_t row = 0; row < part.rows; ++row)
    function(data + row * part.stride * matrix.memory_bytes(), part.cols);
}

}  // namespace

void FileMatrix::read(const Part& part, const Moved& moved) const {
  move(*this, unconverted(*this, part), false, moved);
  if (swapped_bytes > 0) {
    for_each_run(*this, part, [this](std::byte* data, std::int64_t count) {
      for (std::byte* at = data; at < data + count * element_bytes; at += swapped_bytes)
        std::reverse(at, at + swapped_bytes);
    });
  }
  if (conversion) for_each_run(*this, part, conversion->convert);
}

void FileMatrix::write(const Part& part, const Moved& moved) const {
  if (conversion) for_each_run(*this, part, conversion->convert);
  move(*this, unconverted(*this, part), true, moved);
}

void FileMatrix::flush() const {
  if (fdatasync(file->get()) != 0) throw_system_error("write " + name);
}

}  // namespace tilewright
