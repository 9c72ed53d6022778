#include "kernels/transpose/variants.hpp"

#include <map>

#include "device/compiler.hpp"
#include "kernels/exercise.hpp"
#include "kernels/gemm/detail/ceiling.hpp"
#include "kernels/gemm/detail/params.cuh"
#include "runtime/executable.hpp"
#include "support/support.hpp"
#include "tuner/measure/event_clock.hpp"

namespace tilewright::test {
namespace {

class Nvrtc : public testing::TestWithParam<VariantCase> {};
INSTANTIATE_TEST_SUITE_P(, Nvrtc, testing::ValuesIn(variant_cases(true)),
                         testing::PrintToStringParamName());

TEST_P(Nvrtc, CompilesForEachArchitectureAndTheDefaultDoesNotSpill) {
  const int bytes = GetParam().bytes();
  const Variant& variant = *GetParam().variant;
  if (variant.is_vendor_library()) GTEST_SKIP() << "it has no source";
  for (const DeviceInfo& device : {laptop_sm75(), laptop_sm86(), server_sm90()}) {
    if (!variant.runs_on(device)) continue;
    const Cubin cubin =
        compile(GetParam().source(GetParam().covering_configs(device).front()), device.capability);
    EXPECT_THAT(cubin.code, HasSubstr(variant.kernel));
    EXPECT_EQ(cubin.spill_bytes, 0) << device.architecture();
  }
  for (const Config& config : GetParam().covering_configs(server_sm90())) {
    const Index threads =
        variant.geometry(config, GetParam().operation->params(GetParam().problem()), bytes).threads;
    EXPECT_LE(compile(GetParam().source(config), 90).registers * threads, 65536)
        << to_string(config);
  }
  EXPECT_THAT(variant.kernel, HasSubstr(variant.name.substr(0, variant.name.find('-'))));
}

TEST(NvrtcHelpers, EachStepOfARectangleCompilesAndCanBeLaunched) {
  const Variant& slabs = transpose_inplace_operation().variant("slabs");
  const Config config = {"slabs", {{"parts", 64}}};
  for (const int bytes : {1, 2, 4, 8, 16}) {
    for (const Shape& shape : {Shape{9000, 63}, Shape{63, 9000}, Shape{9000, 8000}}) {
      const Problem problem = {"", std::string(dtype_of_size(bytes)), shape};
      const KernelParams whole = transpose_operation().params(problem);
      const KernelParams pieces = PiecesParams{dense(shape[1], shape[0]), {}, {}};
      const auto load = [&](const Variant& step, const Config& values) {
        const bool takes_pieces = step.name == "save" || step.name == "slabs";
        EXPECT_TRUE(step.accepts(values, takes_pieces ? pieces : whole, bytes, laptop_sm75()))
            << step.name;
        EXPECT_EQ(compile(step.source(values, bytes, kernel_files()), 75).spill_bytes, 0)
            << step.name;
        return Launch();
      };
      slabs.assemble({config, transpose_inplace_operation().params(problem), problem.dtype,
                      laptop_sm75(), load});
    }
  }
}

TEST(NvrtcHelpers, ATileOfHostDataIsCompiledWithItsOwnCacheHints) {
  const auto code = [](const std::string& place) {
    const Problem problem = parse_problem("transpose/f32/999x999/" + place);
    return compile(
               *transpose_operation().kernel(problem, {"padded", {{"tile", 64}, {"threads", 256}}}),
               90)
        .code;
  };
  EXPECT_TRUE(code("pinned") != code("device"));
  EXPECT_TRUE(code("pinned") == code("pageable"));
}

TEST(NvrtcHelpers, EachStepOfAProductCompiles) {
  for (const VariantCase& tested : variant_cases(true)) {
    const Variant& variant = *tested.variant;
    if (tested.operation != &gemm_operation() || variant.assemble == nullptr ||
        variant.is_vendor_library())
      continue;
    const auto load = [&](const Variant& step, const Config& values) {
      KernelSource source = gemm_operation().source(step, values, tested.problem());
      gemm_operation().specialise(source, {.column_major = {true, true}});
      EXPECT_THAT(compile(source, 90).code, HasSubstr(step.kernel));
      return Launch();
    };
    variant.assemble({tested.covering_configs(server_sm90()).front(), GemmParams{}, tested.dtype,
                      server_sm90(), load});
  }
}

TEST(NvrtcHelpers, TheGateAndTheCeilingsCompile) {
  EXPECT_THAT(compile(stream_gate_source(), 75).code, HasSubstr(stream_gate_source().name));
  for (const DeviceInfo& device : {laptop_sm75(), laptop_sm86(), server_sm90()}) {
    for (const std::string& dtype : gemm_operation().description().dtypes) {
      const KernelSource source = gemm_ceiling(dtype, device).source;
      EXPECT_THAT(compile(source, device.capability).code, HasSubstr(source.name));
    }
  }
}

class Variants : public testing::TestWithParam<VariantCase> {};
INSTANTIATE_TEST_SUITE_P(Cpu, Variants, testing::ValuesIn(variant_cases(false)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Gpu, Variants, testing::ValuesIn(variant_cases(true)),
                         testing::PrintToStringParamName());

TEST_P(Variants, AreExactOnAwkwardShapes) {
  const VariantCase& tested = GetParam();
  if (tested.variant->on_gpu() && gpu_count() == 0) GTEST_SKIP() << "needs a GPU";
  const auto device = open_device(describe_device(tested.variant->on_gpu() ? 0 : cpu_device));
  const auto stream = device->create_stream("test");
  if (!tested.variant->runs_on(device->info())) GTEST_SKIP() << "needs another kind of GPU";
  for (const Config& config : tested.covering_configs(device->info())) {
    SCOPED_TRACE(to_string(config));
    // Each is loaded once, because compute-sanitizer instruments a kernel anew at every load.
    std::map<std::pair<Shape, std::array<bool, 3>>, Executable> executables;
    exercise(tested, [&](HostOperands& host) {
      Problem problem = tested.problem();
      if (problem.streamed() || tested.variant->assembled_for_one_shape)
        problem.shape = tested.operation->shape_of(tested.arguments(host.in_place()));
      if (problem.streamed() && host.c.bytes.empty()) return;
      const Placement placement =
          host.placement(Placement::of(problem.data, device->info()).access);
      Executable& executable =
          executables
              .try_emplace({problem.shape, host.column_major}, *tested.operation, problem, config,
                           *device, placement)
              .first->second;
      run_in(problem.data, *device, host, [&](const Operands& x) {
        Arguments arguments = tested.arguments(x);
        const std::size_t bytes =
            tested.variant->scratch_for(config, tested.operation->bind(arguments), tested.bytes())
                .within(gib);
        const Memory scratch = device->allocate(bytes, Place::device);
        arguments.scratch = row_of_bytes(scratch.get(), bytes);
        executable.run(arguments, *stream);
        stream->synchronize();
      });
    });
  }
}

TEST(Declarations, NoValueThatAUserCanTypeBreaksAConstraint) {
  for (const VariantCase& tested : variant_cases(true)) {
    const DeviceInfo device =
        tested.variant->runs_on(laptop_sm75()) ? laptop_sm75() : server_sm90();
    const auto spaces = tested.operation->spaces(tested.problem(), device);
    const KernelParams params = tested.operation->params(tested.problem());
    for (const Parameter& parameter : tested.variant->parameters) {
      Config config = tested.covering_configs(device).front();
      for (const std::int64_t value : {INT64_MIN, -1L, 0L, 1L << 31, INT64_MAX}) {
        config.values[parameter.name] = value;
        EXPECT_FALSE(admitted(spaces, config)) << to_string(config);
      }
      for (std::int64_t value = 1; value <= 300; ++value) {
        config.values[parameter.name] = value;
        if (!admitted(spaces, config)) continue;
        EXPECT_LE(tested.variant->geometry(config, params, tested.bytes()).shared_bytes,
                  device.shared_bytes_per_block);
      }
    }
  }
}

TEST(Declarations, TheDiagonalHasABlockForEachTileOfOneTriangle) {
  const Config config = {"diagonal", {{"tile", 32}, {"threads", 256}}};
  const KernelParams square = transpose_inplace_operation().params({"", "f32", {320, 320}});
  EXPECT_EQ(transpose_inplace_operation().variant("diagonal").geometry(config, square, 4).blocks,
            55);
}

}  // namespace
}  // namespace tilewright::test
