#include "tilewright/callable.hpp"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <array>
#include <numeric>
#include <thread>

#include "io/files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

void sleep_ms(std::int64_t count) { std::this_thread::sleep_for(std::chrono::milliseconds(count)); }

/// `mode` 0 is right and slow, 1 is right and fast, and the rest are faster still and wrong.
class Callables : public testing::Test {
 protected:
  enum Mode : std::int64_t { slow, fast, idle, off_by_one, changes_input, throws, right_at_first };

  void SetUp() override { std::iota(x.begin(), x.end(), 1.0F); }

  void run(std::int64_t mode) {
    if (mode == idle) return;
    if (mode <= fast) sleep_ms(mode == slow ? 30 : 2);
    const bool wrong = mode == off_by_one || (mode == right_at_first && ++runs > 12);
    for (std::size_t i = 0; i < x.size(); ++i) y[i] += 2 * x[i] + (wrong && i == 63 ? 1.0F : 0.0F);
    if (mode == changes_input || mode == throws) x[5] = 0;
    if (mode == throws) throw std::runtime_error("planted");
  }

  CallableSpec spec_of(const std::vector<std::int64_t>& modes) {
    return {
        .name = "axpy",
        .problem_size = {64},
        .parameters = {{"mode", modes}},
        .run = [this](CUstream_st*, const Parameters& parameters) { run(parameters.at("mode")); },
        .buffers = {buffer::input(x.data(), x.size()), buffer::in_out(y.data(), y.size())}};
  }

  Context context{{.device = cpu_device}};
  std::vector<float> x = std::vector<float>(64);
  std::vector<float> y = std::vector<float>(64, 7);
  int runs = 0;
};

TEST_F(Callables, AreMeasuredWithAResetBeforeEachRun) {
  int resets = 0;
  const Measurement measured = measure(context,
                                       [&](CUstream_st*) {
                                         EXPECT_EQ(++runs, resets);
                                         sleep_ms(1);
                                       },
                                       {.reset = [&](CUstream_st*) { ++resets; }});
  EXPECT_GE(measured.low_ms, 1);
  EXPECT_LE(measured.low_ms, measured.median_ms);
  EXPECT_EQ(measured.samples, runs - 1) << "one run is the warm-up";
  EXPECT_THAT(refusal([&] { measure(context, {}); }), HasSubstr("empty"));
}

TEST_F(Callables, NoWrongConfigurationWinsAndTheBuffersComeBackAsTheyWere) {
  const std::vector<float> x_before = x;
  const CallableSpec spec =
      spec_of({slow, idle, off_by_one, changes_input, throws, right_at_first, fast});
  const TuneResult result = tune(context, spec);
  EXPECT_EQ(result.config, "mode=1");
  EXPECT_THAT(result.failures,
              testing::ElementsAre(HasSubstr("element 0 is 7 and not 9"), HasSubstr("element 63"),
                                   HasSubstr("changed its input"), HasSubstr("planted"),
                                   HasSubstr("element 63")));
  EXPECT_EQ(x, x_before);
  EXPECT_THAT(y, testing::Each(7));
  EXPECT_EQ(tuned_parameters(context, spec).at("mode"), fast);
}

TEST_F(Callables, WhateverAConfigurationThrowsRejectsIt) {
  CallableSpec spec = spec_of({fast, idle});
  spec.run = [this](CUstream_st*, const Parameters& parameters) {
    run(fast);
    if (parameters.at("mode") == idle) throw 42;
  };
  EXPECT_THAT(tune(context, spec).failures, testing::ElementsAre(HasSubstr("no std::exception")));
  EXPECT_THAT(y, testing::Each(7));
}

TEST_F(Callables, AWinnerHoldsOnlyForItsVersionAndSizeAndWhileItIsAllowed) {
  const CallableSpec spec = spec_of({slow, fast});
  tune(context, spec);
  const std::array<std::function<void(CallableSpec&)>, 4> changes = {
      [](CallableSpec& other) { other.parameters[0].values = {slow}; },
      [](CallableSpec& other) { other.version = "2"; },
      [](CallableSpec& other) { other.problem_size = {128}; },
      [](CallableSpec& other) {
        other.allowed = [](const Parameters& one) { return one.at("mode") != fast; };
      }};
  for (const auto& change : changes) {
    CallableSpec other = spec;
    change(other);
    EXPECT_EQ(tuned_parameters(context, other).at("mode"), slow);
  }
  EXPECT_EQ(
      shell("tilewright report --device cpu && tilewright export --device cpu --format csv").status,
      0);
}

TEST_F(Callables, ACheckThatCannotFailIsAnErrorUnlessItIsTurnedOff) {
  CallableSpec spec = spec_of({slow, fast});
  spec.buffers.pop_back();
  EXPECT_THAT(refusal([&] { tune(context, spec); }), HasSubstr("cannot fail"));
  EXPECT_EQ(tune(context, spec, {.unchecked = true}).config, "mode=1");
}

TEST_F(Callables, AWrongDefaultIsOutvotedOrElseHeldAgainstTheReference) {
  CallableSpec spec = spec_of({off_by_one, slow, fast});
  EXPECT_THAT(refusal([&] { tune(context, spec); }), HasSubstr("agree with each other"));
  spec.reference = [this](CUstream_st*) { run(fast); };
  EXPECT_EQ(tune(context, spec).config, "mode=1");
}

TEST_F(Callables, AnIncompleteSpecIsRefusedByName) {
  EXPECT_THAT(refusal([&] { tune(context, spec_of({})); }),
              HasSubstr("mode needs one or more values"));
  EXPECT_THAT(refusal([&] { tune(context, CallableSpec()); }), HasSubstr("needs a name"));
  CallableSpec spec = spec_of({slow});
  spec.buffers.push_back(buffer::output<float>(nullptr, 4));
  EXPECT_THAT(refusal([&] { tune(context, spec); }), HasSubstr("buffer 2 is null"));
}

TEST_F(Callables, OneLineMakesAGoogleBenchmarkRow) {
  replace_file(scratch() / "row.cpp", R"(
    #include <benchmark/benchmark.h>
    #include <unistd.h>
    #include <tilewright/tilewright.hpp>
    int main(int argc, char** argv) {
      tilewright::Context context({.device = tilewright::cpu_device});
      TILEWRIGHT_BENCHMARK("nap", context, [](auto) { usleep(1000); }, {.noise = 0.1, .seconds = 0.1});
      benchmark::Initialize(&argc, argv);
      benchmark::RunSpecifiedBenchmarks();
    })");
  const Finished run = shell(
      link_to_library(fmt::format("row.cpp -o row -I'{0}' -L'{1}' -Wl,-rpath,'{1}' -lbenchmark",
                                  TILEWRIGHT_BENCHMARK_HEADERS, TILEWRIGHT_BENCHMARK_FOLDER)) +
      " && ./row");
  EXPECT_THAT(run.out, testing::ContainsRegex("nap/.*manual_time +[0-9]{4,} us.*samples="))
      << run.err;
}

/// Keeps a stream busy on the GPU by filling 1 GiB, which takes 0.2 ms even at 5 TB/s.
class GpuCallables : public Gpu {
 protected:
  static constexpr std::size_t bytes = std::size_t{1} << 30;

  void SetUp() override {
    Gpu::SetUp();
    if (IsSkipped()) return;
    ASSERT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
    ASSERT_EQ(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking), cudaSuccess);
  }
  void TearDown() override {
    if (other != nullptr) cudaStreamDestroy(other);
    if (memory != nullptr) cudaFree(memory);
  }

  void* memory = nullptr;
  cudaStream_t other = nullptr;
};

TEST_F(GpuCallables, WorkOnAnotherStreamIsCounted) {
  Context context;
  const Measurement idle = measure(context, [](cudaStream_t) {});
  const Measurement own =
      measure(context, [&](cudaStream_t stream) { cudaMemsetAsync(memory, 1, bytes, stream); });
  const Measurement elsewhere =
      measure(context, [&](cudaStream_t) { cudaMemsetAsync(memory, 1, bytes, other); });
  fmt::print("idle {} ms, own stream {} ms, another {} ms\n", idle.median_ms, own.median_ms,
             elsewhere.median_ms);
  EXPECT_GT(elsewhere.median_ms, 0.8 * own.median_ms);
  EXPECT_GT(own.median_ms, 0.1);
  EXPECT_FALSE(own.host_bound || elsewhere.host_bound);
}

TEST_F(GpuCallables, OneThatSynchronizesOrComputesOnTheHostIsTimedByTheWallClock) {
  Context context;
  EXPECT_TRUE(
      measure(context, [](cudaStream_t stream) { cudaStreamSynchronize(stream); }).host_bound);
  EXPECT_GE(measure(context, [](cudaStream_t) { sleep_ms(3); }).low_ms, 3);
}

TEST_F(GpuCallables, AnIgnoredCudaErrorAndAMissingPartAreRejected) {
  Context context;
  constexpr std::size_t count = 1 << 20;
  auto* const out = static_cast<unsigned char*>(memory);
  const auto fill = [&](cudaStream_t, const Parameters& parameters) {
    const std::int64_t mode = parameters.at("mode");
    if (mode == 0) cudaMemsetAsync(memory, 0, bytes / 2, other);
    cudaMemsetAsync(out, 3, mode == 2 ? count - 1 : count, other);
    if (mode == 3) cudaSetDevice(-5);
  };
  cudaMemset(out, 9, count);
  const TuneResult result = tune(
      context, {"fill", {count}, {{"mode", {0, 1, 2, 3}}}, fill, {buffer::output(out, count)}});
  EXPECT_EQ(result.config, "mode=1");
  EXPECT_THAT(result.failures,
              testing::ElementsAre(HasSubstr("element 1048575"), HasSubstr("the callable")));
  unsigned char last = 0;
  cudaMemcpy(&last, out + count - 1, 1, cudaMemcpyDeviceToHost);
  EXPECT_EQ(last, 9);
}

TEST_F(GpuCallables, TheExampleTunesItsUpload) {
  const Finished run = shell("example-tune_callable");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, testing::StartsWith("before: chunk=65536,lanes=1"));
  fmt::print("{}", run.out);
}

}  // namespace
}  // namespace tilewright::test
