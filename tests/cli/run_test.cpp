// `tilewright run`. The program needs a GPU, so on the CPU its job is run from here.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <barrier>
#include <cstring>
#include <future>

#include "cli/jobs/kernel_files.hpp"
#include "support/npy_files.hpp"
#include "support/streaming.hpp"

namespace tilewright::test {
namespace {

using testing::HasSubstr;

template <class T>
std::string_view bytes_in(const std::vector<T>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
}

/// Ranks as threads of this process.
class ThreadRank final : public Communicator {
 public:
  ThreadRank(int rank, std::vector<std::string>& texts, std::barrier<>& barrier)
      : texts_(texts), barrier_(barrier) {
    const auto size = static_cast<int>(texts.size());
    position_ = {rank, size, rank, size};
  }

  /// The others must not wait for a rank that has failed.
  ~ThreadRank() override { barrier_.arrive_and_drop(); }

 private:
  std::vector<std::string> exchange(const std::string& text) override {
    texts_[rank()] = text;
    barrier_.arrive_and_wait();
    std::vector<std::string> all = texts_;
    barrier_.arrive_and_wait();
    return all;
  }

  std::vector<std::string>& texts_;
  std::barrier<>& barrier_;
};

class KernelOnFiles : public EachDevice {
 protected:
  static constexpr int height = 300;
  static constexpr int width = 170;

  void SetUp() override {
    EachDevice::SetUp();
    save_npy("in.npy", npy_dictionary("'<f4'", "(300, 170)"), bytes_in(in));
  }

  /// A value that ends in .npy names a file in the scratch folder.
  static void run(const std::filesystem::path& t1_file, std::vector<std::string> arguments,
                  int ranks = 1) {
    for (std::string& text : arguments) {
      if (text.ends_with(".npy")) text.insert(text.find('=') + 1, (scratch() / "").string());
    }
    std::vector<std::string> texts(ranks);
    std::barrier barrier(ranks);
    std::vector<std::future<void>> all;
    all.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      all.push_back(std::async(std::launch::async, [&, rank] {
        ThreadRank communicator(rank, texts, barrier);
        FileJob job({{GetParam(), 40 * kib}, 128 * kib, &communicator});
        plan_kernel(job, {t1_file, arguments, {}, loaders_for(GetParam())});
        EXPECT_LE(job.run([](double) {}).peak_bytes, 40 * kib);
      }));
    }
    for (std::future<void>& one : all) one.get();
  }

  /// `k(const float* in, float* y, int* result, float scale, int n)`, with `i` the thread's
  /// element.
  static std::filesystem::path kernel(const std::string& body, const std::string& reduce,
                                      const std::string& keys_of_y = "") {
    replace_file(scratch() / "k.cu",
                 "__global__ void k(const float* in, float* y, int* result, float scale, int n) {"
                 "int i = blockIdx.x * 64 + threadIdx.x; if (i >= n) return; " +
                     body + "}");
    replace_file(
        scratch() / "k.json",
        R"({"ConfigurationSpace": {}, "KernelSpecification": {
      "KernelName": "k", "KernelFile": "k.cu", "ProblemSize": [99], "LocalSize": {"X": 64},
      "SplitGrid": {"RowsPerBlock": 64}, "Arguments": [
        {"Name": "in", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]", "Split": {}},
        {)" +
            keys_of_y +
            R"("Name": "y", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]", "Split": {}},
        {"Name": "result", "Type": "int32", "MemoryType": "Vector", "Size": 1, "Reduce": ")" +
            reduce + R"("},
        {"Name": "scale", "Type": "float", "MemoryType": "Scalar", "FillValue": 1},
        {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": "ProblemSize[0]"}]}})");
    return scratch() / "k.json";
  }

  std::vector<float> blurred() const {
    const auto at = [&](int x, int y) {
      return in[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
    };
    std::vector<float> out(in.size());
    for (int i = 0; i < width * height; ++i) {
      const int x = i % width;
      const int y = i / width;
      out[i] = 0.2F * (at(x, y) + at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1));
    }
    return out;
  }

  std::vector<float> in = pattern<float>(std::size_t{height} * width);
};
TILEWRIGHT_ON_EACH_DEVICE(KernelOnFiles);

TEST_P(KernelOnFiles, AStencilTakesItsSizeFromAFileLargerThanBothLimits) {
  for (const int ranks : {1, 3}) {
    run(examples / "stencil.json", {"in=in.npy", "out=out.npy"}, ranks);
    EXPECT_THAT(load_npy("out.npy").dictionary,
                testing::AllOf(HasSubstr("'<f4'"), HasSubstr("(300, 170)")));
    EXPECT_TRUE(load_npy("out.npy").data == bytes_in(blurred())) << ranks;
    std::filesystem::remove(scratch() / "out.npy");
  }
}

TEST_P(KernelOnFiles, ABigEndianFileInFortranOrderGivesTheSame) {
  std::string data(bytes_in(in).size(), '\0');
  for (std::size_t i = 0; i < in.size(); ++i)
    std::ranges::reverse_copy(bytes_in(in).substr(4 * i, 4),
                              &data[4 * (i % width * height + i / width)]);
  save_npy("other.npy", npy_dictionary("'>f4'", "(300, 170)", true), data);
  run(examples / "stencil.json", {"in=other.npy", "out=out.npy"});
  EXPECT_TRUE(load_npy("out.npy").data == bytes_in(blurred()));
}

TEST_P(KernelOnFiles, RanksUpdateAFileAndCombineASumAndAMaximum) {
  const int sum = static_cast<int>(std::accumulate(in.begin(), in.end(), 0.0));
  save_npy("y.npy", npy_dictionary("'<f4'", "(51000,)"), bytes_in(in));
  run(kernel("y[i] += scale * in[i]; atomicAdd(result, int(in[i]));", "sum"),
      {"in=in.npy", "y=y.npy", "result=result.npy", "scale=2"}, 3);
  EXPECT_TRUE(load_npy("result.npy").data == bytes_in(std::vector{sum}));
  for (float& number : in) number *= 3;
  EXPECT_TRUE(load_npy("y.npy").data == bytes_in(in));

  // With no FillValue, a maximum starts from the least number, and not from 0.
  run(kernel("atomicMax(result, i - n - 4);", "max"), {"in=in.npy", "y=y.npy", "result=result.npy"},
      2);
  EXPECT_TRUE(load_npy("result.npy").data == bytes_in(std::vector{-5}));
  EXPECT_THAT(refusal([&] {
                run(kernel("atomicMax(result, i);", "sum"), {"in=in.npy", "y=y.npy"}, 2);
              }),
              HasSubstr("result is declared as a sum"));
}

TEST_P(KernelOnFiles, AFaultHalfWayLeavesEveryFileAsItWas) {
  save_npy("y.npy", npy_dictionary("'<f4'", "(51000,)"), bytes_in(in));
  EXPECT_THAT(refusal([&] {
                run(kernel("y[i] = 1 + in[i == 25000 ? 0 : i];", "sum"),
                    {"in=in.npy", "y=y.npy", "result=result.npy"});
              }),
              HasSubstr("read row 0 of in"));
  EXPECT_TRUE(load_npy("y.npy").data == bytes_in(in));
  EXPECT_FALSE(std::filesystem::exists(scratch() / "result.npy"));
}

TEST_P(KernelOnFiles, AnOutputThatTheKernelReadsIsNeverOverwrittenUnread) {
  const std::vector<std::string> files = {"in=in.npy", "y=y.npy"};
  const std::string write_only = R"("AccessType": "WriteOnly", )";
  run(kernel("y[i] += in[i];", "sum", write_only), files);
  EXPECT_TRUE(load_npy("y.npy").data == bytes_in(in));
  EXPECT_THAT(refusal([&] { run(kernel("y[i] += in[i];", "sum", write_only), files); }),
              HasSubstr("k reads y, which is WriteOnly"));
  run(kernel("if (i > 0) y[i] = in[i];", "sum", write_only), files);

  run(kernel("y[i] += in[i];", "sum", R"("Output": 1, )"), files);
  for (float& number : std::span(in).subspan(1)) number *= 2;
  EXPECT_TRUE(load_npy("y.npy").data == bytes_in(in));
}

TEST_P(KernelOnFiles, NorIsOneThatItReadsOnlyHalfWay) {
  const std::string write_only = R"("AccessType": "WriteOnly", )";
  for (const std::string border : {"", "if (i == 0) return;"}) {
    const auto t1_file =
        kernel(border + "if (i == n / 2) y[i] += 1; else y[i] = 1;", "sum", write_only);
    std::filesystem::remove(scratch() / "y.npy");
    run(t1_file, {"in=in.npy", "y=y.npy"});
    std::vector<float> from_zeros(in.size(), 1);
    from_zeros[0] = border.empty() ? 1 : 0;
    EXPECT_TRUE(load_npy("y.npy").data == bytes_in(from_zeros));

    save_npy("y.npy", npy_dictionary("'<f4'", "(300, 170)"), bytes_in(in));
    EXPECT_THAT(refusal([&] {
                  run(t1_file, {"in=in.npy", "y=y.npy"});
                }),
                HasSubstr("k reads y, which is WriteOnly"));
    EXPECT_TRUE(load_npy("y.npy").data == bytes_in(in));
  }
}

TEST_P(KernelOnFiles, ASumOf64BitsIsReportedExactly) {
  replace_file(scratch() / "k.cu",
               "__global__ void k(const float* in, unsigned long long* total) {"
               "if (blockIdx.x + threadIdx.x == 0) *total += (1ULL << 63) + 1; }");
  replace_file(scratch() / "k.json", R"({"ConfigurationSpace": {}, "KernelSpecification": {
    "KernelName": "k", "KernelFile": "k.cu", "ProblemSize": [99], "LocalSize": {"X": 64},
    "SplitGrid": {"RowsPerBlock": 64}, "Arguments": [
      {"Name": "in", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]", "Split": {}},
      {"Name": "total", "Type": "uint64", "MemoryType": "Vector", "Size": 1, "Reduce": "sum"}]}})");
  FileJob job({{GetParam(), 40 * kib}, 128 * kib});
  const KernelRequest request = {
      scratch() / "k.json", {"in=" + (scratch() / "in.npy").string()}, {}, loaders_for(GetParam())};
  const KernelWork& work = plan_kernel(job, request);
  job.run([](double) {});
  EXPECT_EQ(std::get<std::uint64_t>(work.reductions().at("total").at(0)), 9223372036854775809U);
}

std::string run_stencil(const std::string& flags) {
  return fmt::format("tilewright run '{}' {}", (examples / "stencil.json").string(), flags);
}

TEST(RunCommand, ADryRunNeedsNoGpuAndWritesNothing) {
  save_npy("in.npy", npy_dictionary("'<f4'", "(300, 170)"), std::string(204000, '\0'));
  const auto plan = json_of(
      "CUDA_VISIBLE_DEVICES= " +
      run_stencil("--arg in=in.npy --arg out=out.npy --memory-limit 64KiB --dry-run --json"));
  EXPECT_EQ(plan["shape"], Json({170, 300}));
  EXPECT_LE(plan["peak_bytes"], 64 * kib);
  EXPECT_EQ(plan["least_link_bytes"], 408000);
  EXPECT_GT(plan["link_bytes"], 408000);
  EXPECT_FALSE(std::filesystem::exists(scratch() / "out.npy"));
}

TEST(RunCommand, BadArgumentsAreRefusedWithTheirCause) {
  save_npy("in.npy", npy_dictionary("'<f4'", "(30, 17)"), std::string(2040, '\0'));
  save_npy("doubles.npy", npy_dictionary("'<f8'", "(15, 17)"), std::string(2040, '\0'));
  const std::string both = "--arg in=in.npy --arg out=out.npy ";
  for (const auto& [flags, cause] : std::map<std::string, std::string>{
           {"--arg in=in.npy", "out needs a file"},
           {"--arg in=doubles.npy --arg out=out.npy", "holds '<f8', and in's Type is float"},
           {"--arg in=in.npy --arg out=./in.npy", "is also an input"},
           {both + "--arg depth=3", "has no argument depth: it has in, out, width, height"},
           {both + "--arg width=1.5", "width is a scalar of the type int32, which cannot hold 1.5"},
           {both + "--arg in", "is not NAME=VALUE"},
           {both + "--shape 30x17", "has the shape 30x17, and in has a RowSize of 30"},
           {both + "--shape 17x31", "in has a Size of 527"},
           {both + "--memory-limit 300", "the least that would work is"}})
    expect_refused(run_stencil(flags + " --dry-run"), cause);
  expect_refused("CUDA_VISIBLE_DEVICES= " + run_stencil(both), "needs an NVIDIA GPU");
  expect_refused(fmt::format("tilewright run '{}' --dry-run", (examples / "saxpy.json").string()),
                 "SplitGrid is missing");
}

TEST(RunCommand, InputsThatAreTransposedOrOfAnotherLengthAreNamed) {
  replace_file(scratch() / "k.cu",
               "__global__ void k(const float* p, const float* w, float* y) {}");
  replace_file(scratch() / "k.json", R"({"ConfigurationSpace": {}, "KernelSpecification": {
    "KernelName": "k", "KernelFile": "k.cu", "ProblemSize": [99], "LocalSize": {"X": 64},
    "SplitGrid": {"RowsPerBlock": 64}, "Arguments": [
      {"Name": "p", "Type": "float", "MemoryType": "Vector", "Size": "3 * ProblemSize[0]",
       "Split": {"RowSize": 3}},
      {"Name": "w", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]", "Split": {}},
      {"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 1, "Reduce": "sum"}]}})");
  save_npy("points.npy", npy_dictionary("'<f4'", "(60, 3)"), std::string(720, '\0'));
  save_npy("turned.npy", npy_dictionary("'<f4'", "(3, 60)"), std::string(720, '\0'));
  save_npy("w.npy", npy_dictionary("'<f4'", "(60,)"), std::string(240, '\0'));
  save_npy("short.npy", npy_dictionary("'<f4'", "(50,)"), std::string(200, '\0'));
  const std::string command = "tilewright run k.json --dry-run ";
  EXPECT_EQ(json_of(command + "--arg p=points.npy --arg w=w.npy --json")["shape"], Json({60}));
  expect_refused(command + "--arg p=turned.npy --arg w=w.npy", "turned.npy suits no ProblemSize");
  expect_refused(command + "--arg p=points.npy --arg w=short.npy",
                 "points.npy gives a ProblemSize of 60, at which short.npy has the shape 50");
}

TEST(RunCommand, CompilingAloneRefusesAKernelThatCannotBeStreamed) {
  expect_refused(fmt::format("tilewright tune '{}' --compile-only --data pinned --shape 100x600000",
                             (examples / "stencil.json").string()),
                 "65,535 along Y");
}

using GpuRunCommand = Gpu;

TEST_F(GpuRunCommand, PrintsASumAloneAndUnderMpi) {
  const std::vector<float> in = pattern<float>(3000001);
  save_npy("in.npy", npy_dictionary("'<f4'", "(3000001,)"), bytes_in(in));
  const std::string flags = fmt::format(" run '{}' --arg in=in.npy --memory-limit 1MiB --json",
                                        (examples / "sum.json").string());
  const double sum = std::accumulate(in.begin(), in.end(), 0.0);
  EXPECT_EQ(json_of("tilewright" + flags)["reduced"]["total"][0], sum);
  if (!has_open_mpi()) return;
  EXPECT_EQ(json_of("mpirun -n 3 tilewright-mpi" + flags)["reduced"]["total"][0], sum);
}

}  // namespace
}  // namespace tilewright::test
