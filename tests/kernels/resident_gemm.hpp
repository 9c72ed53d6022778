// One configuration of a GEMM on the GPU, with memory that a test can rewrite and inspect.
#pragma once

#include <vector>

#include "io/quantities.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "kernels/operations.hpp"
#include "runtime/executable.hpp"

namespace tilewright::test {

template <class Real>
class ResidentGemm {
 public:
  /// The matrices of `shapes` may have gaps, and A and B may be column-major.
  ResidentGemm(Device& gpu, const std::string& dtype, const Config& config, GemmParams shapes)
      : gpu_(gpu),
        stream_(gpu.create_stream("test")),
        executable_(gemm_operation(),
                    {"gemm", dtype, {shapes.c.rows, shapes.c.cols, shapes.a.cols}}, config, gpu,
                    {Placement::of(Place::device, gpu.info()).access,
                     {shapes.a.column_major, shapes.b.column_major}}) {
    for (Matrix* matrix : {&shapes.a, &shapes.b, &shapes.c})
      matrix->data = allocate(as_stored(*matrix).rows * matrix->stride * sizeof(Real));
    const std::size_t bytes = gemm_operation()
                                  .variant(config.variant)
                                  .scratch_for(config, shapes, sizeof(Real))
                                  .within(gib);
    arguments_ = gemm_arguments(shapes, element_type(dtype));
    arguments_.scratch = row_of_bytes(allocate(bytes), bytes);
  }

  Stream& stream() { return *stream_; }
  GemmParams params() const { return gemm_params(arguments_); }

  /// `values` has the argument's storage, gaps included.
  void write(GemmArgument argument, const std::vector<Real>& values) {
    stream_->copy({arguments_[argument].data, values.data(), values.size() * sizeof(Real)});
    stream_->synchronize();
  }
  void enqueue() { executable_.run(arguments_, *stream_); }

  template <class T>
  std::vector<T> read(const void* first, Index count) {
    std::vector<T> values(count);
    stream_->copy({values.data(), first, count * sizeof(T)});
    stream_->synchronize();
    return values;
  }
  std::vector<Real> c() { return read<Real>(params().c.data, params().c.rows * params().c.stride); }

 private:
  /// Memory starts as NaNs, so that a result shows whatever was read before it was written.
  void* allocate(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    void* const memory = memory_.emplace_back(gpu_.allocate(bytes, Place::device)).get();
    stream_->fill(memory, 0xff, bytes);
    return memory;
  }

  Device& gpu_;
  std::vector<Memory> memory_;
  std::unique_ptr<Stream> stream_;
  Executable executable_;
  Arguments arguments_;
};

}  // namespace tilewright::test
