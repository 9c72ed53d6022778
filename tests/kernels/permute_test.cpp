#include "tilewright/permute.hpp"

#include "device/compiler.hpp"
#include "kernels/operations.hpp"
#include "kernels/permute_cases.hpp"
#include "runtime/executable.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

constexpr std::array element_sizes = {1, 2, 4, 8, 16};

/// Calls `run` on copies of the tensors' memory in those places, and brings the output back.
void run_in(Place in_place, Place out_place, Device& device, HostPermutation& host,
            const std::function<void(const std::byte*, std::byte*)>& run) {
  const auto stream = device.create_stream("test");
  const auto move = [&](void* to, const void* from, std::size_t bytes) {
    stream->copy({.to = to, .from = from, .row_bytes = bytes});
    stream->synchronize();
  };
  const Memory in = device.allocate(host.in.bytes.size(), in_place);
  const Memory out = device.allocate(host.out.bytes.size(), out_place);
  move(in.get(), host.in.bytes.data(), host.in.bytes.size());
  move(out.get(), host.out.bytes.data(), host.out.bytes.size());
  run(in.get(), out.get());
  move(host.out.bytes.data(), out.get(), host.out.bytes.size());
}

tilewright::Run call(Context& context, const HostPermutation& host, const std::byte* in,
                     std::byte* out) {
  return detail::permute(context, {in + host.in.first, host.in.shape, host.in.strides},
                         {out + host.out.first, host.out.shape, host.out.strides}, host.axes,
                         host.size, {});
}

class PermuteVariants : public EachDevice {};
TILEWRIGHT_ON_EACH_DEVICE(PermuteVariants);

TEST_P(PermuteVariants, AreExactOnAwkwardViews) {
  const MatrixOperation& operation = permute_operation();
  const auto device = open_device(describe_device(GetParam()));
  const auto stream = device->create_stream("test");
  std::vector<PermuteCase> cases = awkward_permutations();
  std::ranges::copy(random_permutations(20), std::back_inserter(cases));
  for (const Variant& variant : operation.description().variants) {
    if (!variant.runs_on(device->info())) continue;
    for (const int bytes : element_sizes) {
      for (const Config& config : configs_to_try(variant)) {
        const Problem problem = {"permute", std::string(dtype_of_size(bytes)), {2, 2, 2}};
        Executable executable(operation, problem, config, *device);  // It serves every shape.
        for (const PermuteCase& one : cases) {
          HostPermutation host(one, bytes);
          bool applies = false;
          run_in(Place::device, Place::device, *device, host, [&](const void* in, void* out) {
            const Arguments arguments = host.arguments(in, out);
            applies = variant.applies_to(operation.bind(arguments), bytes);
            if (applies) executable.run(arguments, *stream);
            stream->synchronize();
          });
          EXPECT_EQ(host.is_right(), applies)
              << to_string(config) << ", " << bytes << " bytes, " << one.name();
        }
      }
    }
  }
}

TEST(PermuteKernels, CompileForEachArchitectureAndDoNotSpill) {
  for (const Variant& variant : permute_operation().description().variants) {
    if (!variant.on_gpu()) continue;
    for (const int bytes : element_sizes) {
      const KernelSource source = variant.source(configs_to_try(variant)[0], bytes, kernel_files());
      for (const int capability : {75, 86, 90})
        EXPECT_EQ(compile(source, capability).spill_bytes, 0) << variant.name << ' ' << bytes;
    }
  }
}

class PermuteCall : public EachDevice {};
TILEWRIGHT_ON_EACH_DEVICE(PermuteCall);

TEST_P(PermuteCall, IsExactWhereverTheTensorsAreAndKeepsToTheLimit) {
  constexpr std::size_t limit = 8 * kib;
  const auto device = open_device(describe_device(GetParam()));
  Context unlimited({.device = GetParam()});
  Context limited({.device = GetParam(), .memory_limit = limit});
  for (const int bytes : {1, 4, 16}) {
    for (const PermuteCase& one : awkward_permutations()) {
      for (const auto& [context, from, to] : {std::tuple{&unlimited, Place::device, Place::device},
                                              {&limited, Place::pinned, Place::pinned},
                                              {&limited, Place::pageable, Place::device},
                                              {&limited, Place::device, Place::pageable}}) {
        HostPermutation host(one, bytes);
        run_in(from, to, *device, host,
               [&, context = context](const std::byte* in, std::byte* out) {
                 EXPECT_LE(call(*context, host, in, out).peak_bytes, limit);
               });
        EXPECT_TRUE(host.is_right()) << bytes << " bytes, " << one.name() << ", " << to_string(from)
                                     << " to " << to_string(to);
      }
    }
  }
}

// The two have one shape and one order of axes, but only the first is whole, aligned vectors.
TEST_P(PermuteCall, DoesNotTakeAnEarlierCallsVariantForAnotherView) {
  const auto device = open_device(describe_device(GetParam()));
  Context context({.device = GetParam()});
  for (const PermuteCase& one : {PermuteCase{{3, 4, 1024}, {1, 0, 2}},
                                 {{3, 4, 1024}, {1, 0, 2}, {}, {}, 1, 0},
                                 {{3, 4, 1024}, {1, 0, 2}, {4100, 1025, 1}},
                                 {{3, 4, 1024}, {1, 0, 2}, {8192, 2048, 2}}}) {
    HostPermutation host(one, 4);
    run_in(Place::device, Place::device, *device, host,
           [&](const std::byte* in, std::byte* out) { call(context, host, in, out); });
    EXPECT_TRUE(host.is_right()) << one.name();
  }
}

class Permute : public testing::Test {
 protected:
  Permute() { std::iota(in_.begin(), in_.end(), 0); }

  std::string refused(const TensorView<const int>& in, const TensorView<int>& out,
                      const std::vector<int>& axes) {
    return refusal([&] { permute(context_, in, out, axes); });
  }

  Context context_{{.device = cpu_device}};
  std::vector<int> in_ = std::vector<int>(1024);
  std::vector<int> out_ = std::vector<int>(1024, -1);
};

TEST_F(Permute, HasNumPysMeaning) {
  const auto result = [&](const Shape& shape, const std::vector<int>& axes) {
    permute<int>(context_, {in_.data(), {2, 3, 2}}, {out_.data(), shape}, axes);
    return std::vector(out_.begin(), out_.begin() + 12);
  };
  // These are np.arange(12).reshape(2, 3, 2).transpose(axes).ravel().
  EXPECT_THAT(result({2, 2, 3}, {2, 0, 1}),
              testing::ElementsAre(0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11));
  EXPECT_THAT(result({3, 2, 2}, {-2, 0, -1}),
              testing::ElementsAre(0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11));
  EXPECT_THAT(result({2, 3, 2}, {}), testing::ElementsAre(0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11));
}

TEST_F(Permute, TakesAScalarAndEmptyTensors) {
  permute<int>(context_, {nullptr, {3, 0, 2}}, {nullptr, {2, 3, 0}}, {2, 0, 1});
  permute<int>(context_, {&in_[7], {}}, {out_.data(), {}}, {});
  EXPECT_EQ(out_[0], 7);
  EXPECT_EQ(out_[1], -1);
}

TEST_F(Permute, CountsItsAxesAfterMerging) {
  const Shape ten(10, 2);
  permute<int>(context_, {in_.data(), ten}, {out_.data(), ten}, {9, 5, 6, 7, 8, 0, 1, 2, 3, 4});
  EXPECT_EQ(out_[0b1'0011'00101], 0b00101'0011'1);
  EXPECT_THAT(refused({in_.data(), ten}, {out_.data(), ten}, {}),
              HasSubstr("10 axes after merging"));
}

TEST_F(Permute, RefusesBadInputAndWritesNothing) {
  const TensorView<const int> in = {in_.data(), {2, 3, 4}};
  const TensorView<int> out = {out_.data(), {4, 3, 2}};
  EXPECT_THAT(refused(in, out, {2, 1, 1}), HasSubstr("axis 1 is repeated"));
  EXPECT_THAT(refused(in, out, {2, 1, -1}), HasSubstr("axis 2 is repeated"));
  EXPECT_THAT(refused(in, out, {3, 1, 0}), HasSubstr("axis 3 is out of range"));
  EXPECT_THAT(refused(in, out, {-4, 1, 0}), HasSubstr("axis -4 is out of range"));
  EXPECT_THAT(refused(in, out, {1, 0}), HasSubstr("each of its 3 axes"));
  EXPECT_THAT(refused(in, out, {2, 0, 1}), HasSubstr("into (4x2x3), but the output is (4x3x2)"));
  EXPECT_THAT(refused({nullptr, in.shape}, out, {}), HasSubstr("null pointer"));
  EXPECT_THAT(refused({in.data, {2, -3, 4}}, out, {}), HasSubstr("negative side"));
  EXPECT_THAT(refused({in.data, in.shape, {12, 4}}, out, {}), HasSubstr("2 strides"));
  EXPECT_THAT(refused({in.data, in.shape, {INT64_MIN, 4, 1}}, out, {}), HasSubstr("address space"));
  EXPECT_THAT(refused({in.data, Shape(65, 1)}, {out.data, Shape(65, 1)}, {}),
              HasSubstr("limit of 64"));
  EXPECT_THAT(refused(in, {out.data, out.shape, {6, 0, 1}}, {}), HasSubstr("in one place"));
  EXPECT_THAT(refused(in, {out.data, out.shape, {4, 2, 1}}, {}), HasSubstr("in one place"));
  EXPECT_THAT(refused({&out_[23], in.shape}, out, {}), HasSubstr("overlaps the input"));
  EXPECT_THAT(out_, testing::Each(-1));
}

TEST_F(Permute, TakesViewsOfOneArrayThatInterleave) {
  // The left half of each row of a 4x4x8 array goes into the right halves.
  permute<int>(context_, {in_.data(), {4, 4, 4}, {32, 8, 1}}, {&in_[4], {4, 4, 4}, {32, 8, 1}}, {});
  EXPECT_EQ(in_[3 * 32 + 2 * 8 + 4 + 1], 1 * 32 + 2 * 8 + 3);
}

class GpuPermute : public Gpu {};

TEST_F(GpuPermute, RunsWhatMergesIntoTwoAxesAsATranspose) {
  const auto device = open_device(describe_device(0));
  Context context({.device = 0});
  HostPermutation host({{16, 32, 512}, {2, 0, 1}}, 4);
  run_in(Place::device, Place::device, *device, host, [&](const std::byte* in, std::byte* out) {
    const tilewright::Run as_matrix =
        detail::transpose(context, {in, 512, 512}, {out, 512, 512}, 4, {});
    EXPECT_EQ(call(context, host, in, out).variant, as_matrix.variant);
  });
  EXPECT_TRUE(host.is_right());
}

}  // namespace
}  // namespace tilewright::test
