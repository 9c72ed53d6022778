// CUDA graphs and streams on a real GPU. mock_cuda_test.cpp holds the same rules without one.
#include <atomic>

#include "io/files.hpp"
#include "io/quantities.hpp"
#include "kernels/exercise.hpp"
#include "kernels/solve/lu/sparse.hpp"
#include "runtime/store/store.hpp"
#include "support/cuda_graph.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::test {
namespace {

// This suite runs alone on the GPU.
using GpuLibrary = Gpu;

template <class T>
class DeviceArray {
 public:
  DeviceArray(std::size_t count, T value) : DeviceArray(std::vector<T>(count, value)) {}
  explicit DeviceArray(const std::vector<T>& values)
      : count_(values.size()),
        memory_(open_device(describe_device(0))->allocate(count_ * sizeof(T), Place::device)) {
    cudaMemcpy(data(), values.data(), count_ * sizeof(T), cudaMemcpyDefault);
    cudaStreamSynchronize(nullptr);
  }

  T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  void clear() const {
    cudaMemset(data(), 0, count_ * sizeof(T));
    cudaDeviceSynchronize();
  }
  std::vector<T> read() const {
    std::vector<T> values(count_);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    cudaMemcpy(values.data(), data(), count_ * sizeof(T), cudaMemcpyDefault);
    return values;
  }
  bool is_all(T value) const { return read() == std::vector<T>(count_, value); }

 private:
  std::size_t count_;
  Memory memory_;
};

/// A GEMM whose C is so small that it needs split-K, and so scratch.
struct DeepGemm {
  static constexpr long side = 256;
  static constexpr long k = 1 << 15;

  explicit DeepGemm(float factor) : value(factor), a(side * k, factor) {}
  tilewright::Run run(Context& context, cudaStream_t stream) const {
    return gemm(context, {a.data(), side, k}, {b.data(), k, side}, {c.data(), side, side},
                {.stream = stream});
  }
  bool is_right() const { return c.is_all(value * k); }

  float value;
  DeviceArray<float> a;
  DeviceArray<float> b{side * k, 1};
  DeviceArray<float> c{side * side, 0};
};

std::unique_ptr<Stream> new_stream() { return open_device(describe_device(0))->create_stream(""); }

std::string store_with_cublas() {
  const Entry entry = {.problem = parse_problem("gemm/f32/256x256x32768/device"),
                       .config = {"cublas"}};
  replace_file(scratch() / "best.json",
               to_json_text({StoredDevice::of(describe_device(0)), {entry}}));
  return scratch() / "best.json";
}

TEST_F(GpuLibrary, AGraphOutlivesItsContextAndWritesNoMemoryOfTheCallers) {
  const auto warm_up = new_stream();
  const auto stream = new_stream();
  for (const std::string& configs : {std::string(), store_with_cublas()}) {
    const DeepGemm product(3);
    std::optional<CudaGraph> graph;
    {
      Context context({.device = 0, .configs = configs, .own_kernels_only = configs.empty()});
      const tilewright::Run run = product.run(context, warm_up->handle());
      EXPECT_GT(run.peak_bytes, 0);
      EXPECT_EQ(run.variant == "cublas", !configs.empty());
      graph.emplace(stream->handle(), [&] { product.run(context, stream->handle()); });
      std::vector<float> host(128);
      transpose<float>(context, {host.data(), 8, 8}, {&host[64], 8, 8});
    }
    const DeviceArray<int> callers(32 * mib, 7);
    product.c.clear();
    graph->launch(stream->handle());
    EXPECT_TRUE(product.is_right()) << configs;
    EXPECT_TRUE(callers.is_all(7)) << configs;
  }
}

TEST_F(GpuLibrary, AColdSolveIsCapturedAndItsGraphOutlivesTheFactors) {
  constexpr long size = 600;
  const std::vector<SparseEntry> matrix = sparse::grid_network(size);
  std::vector<double> row_sums(size);
  for (const SparseEntry& entry : matrix) row_sums[entry.row] += entry.value;
  const DeviceArray<double> b(row_sums);
  const DeviceArray<double> x(size, 0);
  const auto stream = new_stream();
  const CudaGraph graph(stream->handle(), [&] {
    Context context({.device = 0});
    solve(context, Factors::of_matrix(size, matrix), {b.data(), size, 1}, {x.data(), size, 1},
          {.stream = stream->handle()});
  });
  const DeviceArray<int> callers(mib, -1);
  graph.launch(stream->handle());
  EXPECT_THAT(x.read(), testing::Each(testing::DoubleNear(1, 1e-6)));
}

TEST_F(GpuLibrary, ReplaysBranchesAndCallsMayAllRunAtOnce) {
  Context context({.device = 0, .own_kernels_only = true});
  const std::array products = {DeepGemm(1), DeepGemm(2), DeepGemm(3), DeepGemm(4)};
  const std::array streams = {new_stream(), new_stream(), new_stream()};
  const auto run = [&](int product, int stream) {
    products[product].run(context, streams[stream]->handle());
  };
  const auto event = open_device(describe_device(0))->create_event();
  run(0, 2);
  streams[2]->synchronize();
  const CudaGraph plain(streams[0]->handle(), [&] { run(0, 0); });
  const CudaGraph forked(streams[1]->handle(), [&] {
    streams[1]->record(*event);
    streams[0]->wait(*event);
    run(1, 0);
    run(2, 1);
    streams[0]->record(*event);
    streams[1]->wait(*event);
  });
  for (int round = 0; round < 30; ++round) {
    plain.launch(streams[0]->handle());
    forked.launch(streams[1]->handle());
    run(3, 2);
    for (const DeepGemm& product : products) ASSERT_TRUE(product.is_right()) << product.value;
  }
}

TEST_F(GpuLibrary, ADestroyedGraphFreesItsScratchWithoutBreakingAnotherCapture) {
  const auto device = open_device(describe_device(0));
  const auto stream = new_stream();
  const DeepGemm product(2);
  Context context({.device = 0, .own_kernels_only = true});
  const std::size_t scratch_bytes = product.run(context, stream->handle()).peak_bytes;
  std::optional<CudaGraph> old;
  old.emplace(stream->handle(), [&] { product.run(context, stream->handle()); });
  const std::size_t before = device->free_bytes();
  old.reset();
  EXPECT_TRUE(eventually([&] { return device->free_bytes() >= before + scratch_bytes / 2; }));

  for (int round = 0; round < 50; ++round) {
    product.c.clear();
    // The last round's graph is destroyed just before this capture begins.
    old.emplace(stream->handle(), [&] {
      product.run(context, stream->handle());
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    });
    old->launch(stream->handle());
    ASSERT_TRUE(product.is_right());
  }
}

TEST_F(GpuLibrary, ThreadsTakeTurnsWithAContextOnTheirPerThreadStreams) {
  Context context({.device = 0, .own_kernels_only = true});
  const std::array products = {DeepGemm(1), DeepGemm(2)};
  std::atomic<int> turn = 0;
  std::atomic<int> wrong = 0;
  const auto work = [&](int own) {
    for (int round = own; round < 100; round += 2) {
      while (turn != round) std::this_thread::yield();
      EXPECT_NO_THROW(products[own].run(context, cudaStreamPerThread));
      ++turn;
      wrong += products[own].is_right() ? 0 : 1;
    }
  };
  std::jthread other(work, 1);
  work(0);
  other.join();
  EXPECT_EQ(wrong, 0);
}

/// Holds the stream's later work back for a moment.
void delay(cudaStream_t stream) {
  cudaLaunchHostFunc(
      stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); }, nullptr);
}

TEST_F(GpuLibrary, EnqueuedWorkOutlivesItsContext) {
  const auto stream = new_stream();
  const DeviceArray<int> in(64 * 64, 5);
  const DeviceArray<int> out(64 * 64, 0);
  {
    Context context({.device = 0});
    const auto call = [&] {
      transpose<int>(context, {in.data(), 64, 64}, {out.data(), 64, 64}, {stream->handle()});
    };
    call();
    out.clear();
    delay(stream->handle());
    call();
  }
  EXPECT_TRUE(out.is_all(5));
}

TEST_F(GpuLibrary, TheCpuWaitsForTheStreamThatItIsGiven) {
  Context gpu({.device = 0});
  Context cpu({.device = cpu_device});
  const auto stream = new_stream();
  const DeviceArray<int> source(4, 9);
  const auto in = make_pinned<int>(gpu, 4);
  std::vector<int> out(4);
  delay(stream->handle());
  stream->copy({in.get(), source.data(), 4 * sizeof(int)});
  transpose<int>(cpu, {in.get(), 2, 2}, {out.data(), 2, 2}, {stream->handle()});
  EXPECT_THAT(out, testing::Each(9));
}

}  // namespace
}  // namespace tilewright::test
