#include <gmock/gmock.h>
#include <sys/mman.h>

#include "support/streaming.hpp"

namespace tilewright::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr int n = 20000;

class WrongDeclarations : public EachDevice {
 protected:
  /// For `k(float* x, float* y, int n)`, with `i` the thread's row.
  static Streamed kernel(const std::string& body, const KernelSpec& spec,
                         std::size_t limit = 16 * kib, const std::string& x_type = "const float") {
    return {
        GetParam(), limit,
        "__global__ void k(" + x_type +
            "* x, float* y, int n) { int i = blockIdx.x * 64 + threadIdx.x; if (i >= n) return; " +
            body + " }",
        spec};
  }
  static KernelSpec with_halo(const std::string& halo) {
    return thread_a_row(n, {{"x", Split{"1", halo}}, {"y", Split{}, true}});
  }
  std::string refusal_of(const std::string& body, const KernelSpec& spec) {
    return refusal([&] { kernel(body, spec)(x, y, n); });
  }

  /// Reads every byte of an array that is too long for 32 bits, in address space with no memory.
  static std::string refusal_of_a_long_array(std::size_t count, const std::string& index,
                                             const std::string& test) {
    void* const pages =
        mmap(nullptr, count, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    std::vector<int> total = {0};
    const std::string message = refusal([&] {
      Streamed(GetParam(), 64 * kib,
               "__global__ void k(const char* x, int* total, size_t n) { " + index +
                   " i = blockIdx.x * 64 + threadIdx.x; if (" + test +
                   ") atomicAdd(total, x[i] + 1); }",
               thread_a_row(static_cast<std::int64_t>(count),
                            {{"x", Split{}}, {.name = "total", .reduce = Reduce::sum}}))(
          std::span(static_cast<const char*>(pages), count), total, count);
    });
    munmap(pages, count);
    EXPECT_EQ(total[0], 0);
    return message;
  }

  std::vector<float> x = pattern<float>(n);
  std::vector<float> y = std::vector<float>(n, -1);
};
TILEWRIGHT_ON_EACH_DEVICE(WrongDeclarations);

// No poison would show in the result, since the value that is read is multiplied by 0 or dropped.
TEST_P(WrongDeclarations, AHaloThatIsTooSmallIsNamedBeforeAnyOutputChanges) {
  EXPECT_THAT(refusal_of("y[i] = fminf(x[i], i + 2 < n ? 1e9f + x[i + 2] : 1e9f);", with_halo("1")),
              HasSubstr("of x, so its Halo of 1 is too small: give it 2 or more"));
  EXPECT_EQ(y, std::vector<float>(n, -1));
}

TEST_P(WrongDeclarations, AStrayReadThatOnlyTheDataInTheMiddleCausesIsCaught) {
  std::ranges::fill(x, 0);
  x[n / 2] = 5000;
  EXPECT_THAT(refusal_of("y[i] = x[i + int(x[i])];", with_halo("8")),
              HasSubstr("read row 15000 of x"));
}

TEST_P(WrongDeclarations, AWriteOnlyElementThatIsSkippedInTheMiddleIsNamed) {
  Streamed positives = kernel("if (x[i] > 0) y[i] = x[i];", with_halo("0"));
  std::ranges::fill(x, 1);
  positives(x, y, n);
  EXPECT_EQ(y, x);
  // The kernel is not rehearsed again, so even the first and the last element are news.
  for (const int skipped : {0, 63, n / 2, n / 2 + 7, n - 1}) {
    std::ranges::fill(x, 1);
    x[skipped] = 0;
    EXPECT_THAT(refusal([&] { positives(x, y, n); }),
                HasSubstr("y is declared write-only, and the kernel leaves its element " +
                          std::to_string(skipped) + " unwritten"));
  }
}

TEST_P(WrongDeclarations, WritingOneElementTwiceDoesNotMakeUpForAnother) {
  EXPECT_THAT(refusal_of("y[i == n / 2 ? i + 1 : i] = 1;", with_halo("0")),
              HasSubstr("leaves its element 10000 unwritten"));
  EXPECT_THAT(
      refusal_of("if (i == n / 2) *(volatile short*)(y + i) = 1; else y[i] = 1;", with_halo("0")),
      HasSubstr("leaves its element 10000 unwritten"));
}

TEST_P(WrongDeclarations, AWriteOnlyElementThatIsReadInTheMiddleIsNamed) {
  for (const std::string read : {"y[i] += 1;", "atomicAdd(y + i, 1.0f);"}) {
    EXPECT_THAT(refusal_of("if (i == n / 2) " + read + " else y[i] = x[i];", with_halo("0")),
                HasSubstr("the kernel reads its element 10000 before it writes it"));
  }
}

TEST_P(WrongDeclarations, AWriteOnlyArrayMayBeReadOnceItIsWritten) {
  const std::string body = "volatile float* own = y + i; *own = 0; *own = *own + x[i];";
  Streamed twice = kernel("if (i == n / 2) {" + body + "} else y[i] = x[i];", with_halo("0"));
  twice(x, y, n);
  EXPECT_EQ(y, x);
}

TEST_P(WrongDeclarations, AWriteOutsideTheSlabIsNamed) {
  EXPECT_THAT(refusal_of("y[n - 1 - i] = x[i];", with_halo("0")),
              HasSubstr("of y, which is outside their slab"));
  EXPECT_EQ(y, std::vector<float>(n, -1));
}

TEST_P(WrongDeclarations, AReadBeyondTheArrayIsNamed) {
  EXPECT_THAT(refusal_of("y[i] = x[i + 1];", with_halo("1")),
              HasSubstr("it reads outside x, at element 20000 of 20000"));
}

TEST_P(WrongDeclarations, AnArrayThatIsWrittenAndHasAHaloIsRefused) {
  EXPECT_THAT(
      refusal([&] { kernel("x[i] = y[i];", with_halo("1"), 16 * kib, "float")(x, y, n); }),
      HasSubstr("it writes to x, which is an input: an array with a Halo cannot be written"));
  EXPECT_THAT(
      refusal_of("y[i] = x[i];", thread_a_row(n, {{"x", Split{}}, {"y", Split{"1", "1"}, true}})),
      HasSubstr("is given for y, which is written"));
  EXPECT_THAT(refusal_of("y[i] = i > 0 ? y[i - 1] + x[i] : 0;",
                         thread_a_row(n, {{"x", Split{}}, {"y", Split{}}})),
              HasSubstr("of y, which another slab writes"));
}

TEST_P(WrongDeclarations, AGridThatIsShorterThanItsArraysIsRefusedWithTheReason) {
  KernelSpec spec = with_halo("0");
  spec.grid = {"8"};
  EXPECT_THAT(refusal_of("for (; i < n; i += gridDim.x * 64) y[i] = x[i];", spec),
              AllOf(HasSubstr("reach 512 of the 20000 rows of x"), HasSubstr("grid-stride loop")));
}

TEST_P(WrongDeclarations, TheLeastLimitThatIsNamedWorks) {
  const std::string message =
      refusal([&] { kernel("y[i] = x[i];", with_halo("3"), 700)(x, y, n); });
  const std::size_t least = parse_bytes(message.substr(message.find("would work is ") + 14));
  EXPECT_THAT(refusal([&] { kernel("y[i] = x[i];", with_halo("3"), least - 1)(x, y, n); }),
              HasSubstr("too small"));
  EXPECT_EQ(kernel("y[i] = x[i];", with_halo("3"), least)(x, y, n).peak_bytes, least);
  EXPECT_EQ(y, x);
}

TEST_P(WrongDeclarations, ArraysThatDoNotSuitTheKernelAreRefused) {
  Streamed copy = kernel("y[i] = x[i];", with_halo("0"));
  EXPECT_THAT(refusal([&] { copy(x, x, n); }), HasSubstr("y overlaps x"));
  EXPECT_THAT(refusal([&] { copy(x, std::as_const(y), n); }), HasSubstr("y is read-only"));
  EXPECT_THAT(refusal([&] { copy(std::vector<double>(n), y, n); }),
              HasSubstr("has the type double*"));
  EXPECT_THAT(refusal([&] { copy(x, std::span(y).first(n - 5), n); }),
              HasSubstr("it writes outside y"));
}

TEST_P(WrongDeclarations, IndicesOf32BitsThatWrapAroundAreCaught) {
  const auto names_the_cause = AllOf(HasSubstr("32-bit indices cannot reach"), HasSubstr(" x"));
  EXPECT_THAT(refusal_of_a_long_array((std::size_t{1} << 32) + 1000000, "unsigned", "i < n"),
              names_the_cause);
  EXPECT_THAT(refusal_of_a_long_array(std::size_t{3} << 30, "int", "i < (long long)n"),
              names_the_cause);
  // Here the negative index fails the test, so nothing is read outside the array.
  EXPECT_THAT(refusal_of_a_long_array(std::size_t{3} << 30, "int", "i < n"), names_the_cause);
  // Most of the last slab is still within an int's reach.
  EXPECT_THAT(refusal_of_a_long_array((std::size_t{1} << 31) + 100, "int", "i < n"),
              names_the_cause);
}

TEST_P(WrongDeclarations, AnOverflowIsCaughtThoughTheFarBlocksWriteAnotherArray) {
  EXPECT_THAT(refusal_of_a_long_array(std::size_t{3} << 30, "int", "atomicAdd(total, 1), i < n"),
              HasSubstr("32-bit indices cannot reach"));
}

}  // namespace
}  // namespace tilewright::test
