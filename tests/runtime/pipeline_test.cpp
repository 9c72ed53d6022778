// The pipeline on real threads. This file is built with ThreadSanitizer, which cannot follow
// OpenMP, so the kernels here are plain loops.
#include <fcntl.h>

#include <thread>

#include "cli/jobs/pass.hpp"
#include "kernels/exercise.hpp"
#include "runtime/streaming/pcie_transport.hpp"
#include "support/faulty_device.hpp"
#include "support/npy_files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

void plain_loops(const Arguments& arguments) {
  const Operands x = operands_of(arguments);
  for (Index i = 0; i < x.c.rows; ++i) {
    for (Index j = 0; j < x.c.cols; ++j) {
      float sum = 0;
      for (Index k = 0; k < x.b.rows; ++k)
        sum += *address_of<float>(x.a, i, k) * *address_of<float>(x.b, k, j);
      float& out = *address_of<float>(x.c, i, j);
      out = x.b.cols == 0 ? *address_of<float>(x.a, j, i) : sum + (x.beta == 0 ? 0 : x.beta * out);
    }
  }
}

void launch_plain_loops(const Arguments& x, Stream& stream) {
  stream.call([x] { plain_loops(x); });
}

/// One problem, with its operands, its expected result and a pipeline for it.
struct Trial {
  Trial(const std::string& text, Index streams, Index chunk, Access access, Device& device,
        const LaunchStep& launch = launch_plain_loops)
      : problem(parse_problem(text)),
        plan(find_matrix_operation(problem.op)
                 .plan(problem, {problem.op == "gemm" ? "cpu-tiled" : "cpu-naive",
                                 {{"streams", streams}, {"chunk", chunk}}})),
        memory(plan->peak_bytes()),
        meter(device),
        transport(*plan, {access, access, access}, device, meter),
        pipeline(*plan, memory.data(), launch, device, meter) {}

  bool runs_right() {
    const MatrixOperation& operation = find_matrix_operation(problem.op);
    const Operands shapes = operands_of(operation.arguments(problem));
    const auto made = [](const Matrix& shape) {
      return whole_numbers<float>(shape.rows, shape.cols, shape.rows);
    };
    const bool is_gemm = problem.op == "gemm";
    HostOperands x = {made(shapes.a), made(shapes.b), made(shapes.c), 1, is_gemm ? 2.0 : 0};
    const HostMatrix expected = is_gemm ? multiplied_into<float>(x.c, x.a, x.b, 1, 2)
                                        : transpose_of(x.a.bytes.empty() ? x.c : x.a);
    meter.start();
    pipeline.run(arguments_of(operation, "f32", x.in_place()), transport);
    return same_numbers<float>(x.c, expected);
  }

  Problem problem;
  std::unique_ptr<Plan> plan;
  std::vector<std::byte> memory;
  Meter meter;
  PcieTransport transport;
  Pipeline pipeline;
};

const std::unique_ptr<Device> cpu = open_cpu({});

TEST(Pipeline, IsRightTwiceOverOnAnyNumberOfStreamsStagedOrNot) {
  for (const auto& [problem, chunk] : {std::pair{"transpose/f32/300x170/pinned@1MiB", 16},
                                       {"transpose/f32/1100x600/pinned", 512},
                                       {"transpose-inplace/f32/700x700/pinned", 160},
                                       {"gemm/f32/90x100x110/pinned@32KiB", 8},
                                       {"gemm/f32/40x500x30/pinned@32KiB", 8}}) {
    for (const Access access : {Access::copied, Access::staged}) {
      for (const Index streams : {1, 2, 5}) {
        Trial trial(problem, streams, chunk, access, *cpu);
        EXPECT_TRUE(trial.runs_right() && trial.runs_right()) << problem << ' ' << streams;
      }
    }
  }
}

// The operands are freed as the failure passes, so a thread that still used them would show.
TEST(Pipeline, LeavesNoThreadAtWorkWhenItFails) {
  for (const Fault fault :
       {Fault::allocation, Fault::copy, Fault::launch, Fault::kernel, Fault::event}) {
    for (const long after : {0, 3, 7}) {
      FaultPlan faults = {fault, fault == Fault::allocation ? 0 : after};
      const std::unique_ptr<Device> device = open_faulty(cpu_device, faults);
      Trial trial("transpose/f32/500x400/pinned", 3, 160, Access::staged, *device);
      EXPECT_EQ(refusal<Error>([&] { trial.runs_right(); }), "planted fault");
      EXPECT_TRUE(trial.runs_right());
    }
  }
}

TEST(Pipeline, NamesASlowKernelAsTheBottleneckAndCountsEachStagesBytes) {
  Trial trial("transpose/f32/64x64/pinned", 2, 32, Access::copied, *cpu,
              [](const Arguments& x, Stream& stream) {
                stream.call([] { std::this_thread::sleep_for(std::chrono::milliseconds(200)); });
                launch_plain_loops(x, stream);
              });
  ASSERT_TRUE(trial.runs_right());
  const Loads loads = trial.meter.read();
  EXPECT_EQ(loads.bottleneck(), Stage::compute);
  EXPECT_EQ(loads[Stage::upload].amount, 64 * 64 * 4);
  EXPECT_EQ(loads[Stage::download].amount, 64 * 64 * 4);
}

TEST(Pipeline, CarriesTilesBetweenFiles) {
  const HostMatrix matrix = whole_numbers<float>(300, 200, 1);
  save_npy("in.npy", "'<f4'", matrix);
  const NpyFile in(scratch() / "in.npy");
  const Descriptor out(open((scratch() / "out").c_str(), O_CREAT | O_RDWR, default_permissions));
  const Problem problem = parse_problem("transpose/f32/300x200/pinned");
  const Pass pass = {
      "",
      transpose_operation().plan(problem, {"cpu-naive", {{"streams", 2}, {"chunk", 32}}}),

      {matrix_in(in, dense(300, 200), 4)},
      {&out, "out", 0, 200, 300, 4},
      plain_loops};
  std::vector<std::byte> memory(pass.plan->peak_bytes());
  pass.run({}, memory.data(), Writeback::eager, [](std::size_t) {});
  EXPECT_TRUE(read_file(scratch() / "out") == bytes_of(transpose_of(matrix)));
}

}  // namespace
}  // namespace tilewright::test
