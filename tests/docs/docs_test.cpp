// Runs the manual's commands and code, each page on its own. To keep that quick, numbers of four or
// more digits lose their last two. The page on installing is tested in tests/package.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>

#include "io/files.hpp"
#include "io/quantities.hpp"
#include "support/npy_files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

const std::filesystem::path root = TILEWRIGHT_SOURCE_DIR;
constexpr const char* needs_a_gpu = "needs an NVIDIA GPU";

struct Block {
  std::string language;
  std::string text{};
};

std::vector<Block> blocks_of(const std::filesystem::path& page) {
  std::vector<Block> blocks;
  bool inside = false;
  for (const std::string& line : split(read_file(page), '\n')) {
    if (line.starts_with("```")) {
      inside = !inside;
      if (inside) blocks.push_back({line.substr(3)});
    } else if (inside) {
      blocks.back().text += line.ends_with('\\') ? line.substr(0, line.size() - 1) : line + '\n';
    }
  }
  return blocks;
}

/// The blocks of each page, by its name.
std::map<std::string, std::vector<Block>> pages() {
  std::map<std::string, std::vector<Block>> found = {{"README", blocks_of(root / "README.md")}};
  for (const auto& page : std::filesystem::directory_iterator(root / "docs")) {
    if (page.path().extension() == ".md" && page.path().stem() != "install")
      found[page.path().stem()] = blocks_of(page);
  }
  return found;
}

std::vector<std::string> pages_that_run() {
  const auto runs = [](const Block& block) {
    return block.language == "sh" || block.language == "cpp";
  };
  std::vector<std::string> names;
  for (const auto& [name, blocks] : pages()) {
    if (std::ranges::any_of(blocks, runs)) names.push_back(name);
  }
  return names;
}

std::string smaller(const std::string& text) {
  return std::regex_replace(text, std::regex(R"((\d\d+)\d\d)"), "$1");
}

/// Creates the input files that the manual's examples assume.
void make_files() {
  const std::string zeros(48 * 48 * 4, '\0');
  for (const std::string name : {"in", "matrix", "a", "b", "c"})
    save_npy(name + ".npy", npy_dictionary("'<f4'", "(48, 48)"), zeros);
  save_npy("volume.npy", npy_dictionary("'<f4'", "(12, 16, 12)"), zeros);
  save_npy("points.npy", npy_dictionary("[('x', '<f4'), ('y', '<f4'), ('z', '<f4')]", "(768,)"),
           zeros);
  for (const char* name : {"grid", "table", "l", "u", "p"}) {
    replace_file(scratch() / fmt::format("{}.mtx", name),
                 "%%MatrixMarket matrix array real general\n2 2\n2\n0\n0\n4\n");
  }
  replace_file(
      scratch() / "recorded.json",
      R"({"tune_params_keys": ["x"], "cache": {"1": {"x": 1, "time": 2, "compile_time": 9}}})");
  shell(fmt::format("gzip recorded.json && cp '{0}'/examples/*.cu '{0}'/examples/*.json .",
                    root.string()));
}

/// A block that opens with a file's name in a comment is that file, for every page.
void save_listings() {
  for (const auto& [page, blocks] : pages()) {
    for (const Block& block : blocks) {
      std::smatch name;
      if (std::regex_search(block.text, name, std::regex(R"(^// (\w+\.\w+)\n)")))
        replace_file(scratch() / name.str(1), smaller(block.text));
    }
  }
}

constexpr const char* program = R"(
#include <array>
#include <fstream>
#include <iostream>
#include <tilewright/tilewright.hpp>
int main() try {{
  const long rows = 30, cols = 20, m = 10, n = 20, k = 30, count = 100;
  std::vector<float> memory(3 << 22);
  float *a = memory.data(), *b = a + (1 << 22), *c = b + (1 << 22);
  float *in = a, *out = b, *square = c, *lengths = c;
  const auto* points = reinterpret_cast<std::array<float, 3>*>(a);
  std::string source;
  std::getline(std::ifstream("length.cu"), source, '\0');
  {}
}} catch (const std::exception& error) {{
  std::cerr << error.what();
  return 2;
}})";

/// Its parameters are the device's index and the page's name.
class Manual : public testing::TestWithParam<std::tuple<int, std::string>> {
 protected:
  void SetUp() override {
    if (!on_cpu && gpu_count() == 0) GTEST_SKIP() << "needs a GPU";
  }

  /// Returns false if the command needs a GPU. The GPU instance of this test then covers it.
  bool expect_to_run(const std::string& command) {
    ++commands_run;
    const Finished run = shell((on_cpu ? "export CUDA_VISIBLE_DEVICES=; " : "") + command + "\n");
    if (on_cpu && run.status == 2 && run.err.find(needs_a_gpu) != std::string::npos) return false;
    // A program's winner comes from a command that needed a GPU.
    if (on_cpu && command.starts_with("tilewright export blur.cu") &&
        run.err.find("there are no results") != std::string::npos)
      return false;
    if (run.status == 2 && run.err.find("no energy counter") != std::string::npos) return false;
    const bool by_noise = run.status == 1 && run.err.find("became slower") != std::string::npos;
    const bool no_counters = run.out.find("ERR_NVGPUCTRPERM") != std::string::npos;
    EXPECT_TRUE(run.status == 0 || by_noise || no_counters) << command << '\n'
                                                            << run.out << run.err;
    return true;
  }

  /// Each block of code may use what those before it have declared.
  void run_code(const std::vector<Block>& blocks) {
    std::string body;
    std::string closing;
    for (const Block& block : blocks) {
      if (block.language != "cpp") continue;
      body += "{\n" + block.text;
      closing += '}';
    }
    if (body.empty()) return;
    replace_file(scratch() / "page.cpp", fmt::format(program, body + closing));
    expect_to_run(link_to_library("page.cpp -o page") + " && ./page");
  }

  void run_commands(const std::string& text) {
    for (const std::string& line : split(smaller(text), '\n')) {
      const std::string first = line.substr(0, line.find(' '));
      if (line.empty() || first.starts_with("scripts/")) continue;  // tests/scripts has those.
      if ((first == "ncu" || first == "nsys") &&
          (on_cpu || shell("command -v " + first).status != 0))
        continue;
      if (first == "srun" || (first == "mpirun" && !has_open_mpi())) continue;
      if (!expect_to_run(line)) return;
    }
  }

  const bool on_cpu = std::get<0>(GetParam()) == cpu_device;
  int commands_run = 0;
};

auto each_page_on(int device) {
  return testing::Combine(testing::Values(device), testing::ValuesIn(pages_that_run()));
}

std::string page_name(const testing::TestParamInfo<Manual::ParamType>& info) {
  std::string name = std::get<1>(info.param);
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Cpu, Manual, each_page_on(cpu_device), page_name);
INSTANTIATE_TEST_SUITE_P(Gpu, Manual, each_page_on(0), page_name);

TEST_P(Manual, ItsCommandsAndCodeRun) {
  make_files();
  save_listings();
  const std::string& page = std::get<1>(GetParam());
  const std::vector<Block> blocks = pages().at(page);
  run_code(blocks);
  for (const Block& block : blocks) {
    if (block.language == "sh") run_commands(block.text);
  }
  // These files show that the commands and the code really ran.
  for (const auto& [maker, made] :
       {std::pair{"data-files", "out.npy"}, {"library", "page"}, {"results", "report.html"}})
    EXPECT_TRUE(page != maker || std::filesystem::exists(scratch() / made)) << made;
  if (commands_run == 0) GTEST_SKIP() << "needs the profiler or the launcher that it shows";
}

}  // namespace
}  // namespace tilewright::test
