#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <memory>

#include "device/compilation.hpp"
#include "device/compiler_log.hpp"
#include "device/user_source.hpp"
#include "io/c_strings.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

void check(nvrtcResult status, std::string_view action) {
  if (status == NVRTC_SUCCESS) return;
  throw Error(fmt::format("{} failed: {}", action, nvrtcGetErrorString(status)));
}

/// Reads one of a program's outputs, given NVRTC's pair of functions for it.
std::string output_of(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                      nvrtcResult (*get)(nvrtcProgram, char*)) {
  std::size_t size = 0;
  check(get_size(program, &size), "reading NVRTC's output");
  std::string bytes(size, '\0');
  if (size > 0) check(get(program, bytes.data()), "reading NVRTC's output");
  return bytes;
}

std::string mangled(nvrtcProgram program, const std::string& expression) {
  const char* symbol = "";
  if (!expression.empty())
    check(nvrtcGetLoweredName(program, expression.c_str(), &symbol), "nvrtcGetLoweredName");
  return symbol;
}

/// The headers that NVRTC is given in memory, which it prefers to those on the disk.
SourceFiles headers_of(const Compilation& compilation) {
  const KernelSource& source = compilation.source;
  SourceFiles headers;
  for (const auto& [name, text] : source.files) {
    if (name != source.file) headers[name] = compilation.located(name);
  }
  if (!source.user || source.user->hide_macros.empty()) return headers;
  for (const std::string& name : source.user->system_headers) {
    for (const fs::path& folder : toolkit_include_path()) {
      if (std::error_code missing; !headers.contains(name) && fs::exists(folder / name, missing))
        headers[name] = fmt::format("#include \"{}\"", (folder / name).string());
    }
    if (headers.contains(name)) headers[name] = compilation.hiding_parameters(headers[name]);
  }
  return headers;
}

}  // namespace

Cubin run_nvrtc(const Compilation& compilation) {
  const KernelSource& source = compilation.source;
  std::vector<std::string> options = compilation.options;
  if (compilation.syntax_only) options.emplace_back("--fdevice-syntax-only");
  std::vector<std::string> header_names;
  std::vector<std::string> header_texts;
  for (auto& [name, text] : headers_of(compilation)) {
    header_names.push_back(name);
    header_texts.push_back(std::move(text));
  }

  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, compilation.located(source.file).c_str(), "kernel.cu",
                           static_cast<int>(header_names.size()), c_strings(header_texts).data(),
                           c_strings(header_names).data()),
        "nvrtcCreateProgram");
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  check(nvrtcAddNameExpression(program, source.name.c_str()), "nvrtcAddNameExpression");
  if (!source.probe.empty())
    check(nvrtcAddNameExpression(program, source.probe.c_str()), "nvrtcAddNameExpression");
  const nvrtcResult status =
      nvrtcCompileProgram(program, static_cast<int>(options.size()), c_strings(options).data());
  require_unchanged_headers(source);

  std::string log = output_of(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  std::ranges::replace(log, '\0', '\n');  // ptxas's error may follow a terminator.
  if (status != NVRTC_SUCCESS) {
    const std::string error = first_error(log, compilation.source_folder);
    // With statistics on, the log may lack ptxas's error. Compiling again without them throws it.
    Compilation quiet = compilation;
    if (error.empty() && std::erase(quiet.options, ptxas_statistics) > 0) run_nvrtc(quiet);
    throw_compile_error(source, error.empty() ? log.substr(0, log.find('\n')) : error, log);
  }
  require_no_redefinition(source, log, compilation.source_folder);
  if (compilation.syntax_only) return {};

  Cubin cubin = {.code = output_of(program, nvrtcGetCUBINSize, nvrtcGetCUBIN),
                 .symbol = mangled(program, source.name),
                 .probe = mangled(program, source.probe)};
  const std::string ptx = output_of(program, nvrtcGetPTXSize, nvrtcGetPTX);
  if (cubin.code.empty()) cubin.code = ptx;
  cubin.syncs_grid = syncs_grid(ptx, cubin.symbol);
  read_statistics(log, cubin);
  return cubin;
}

std::pair<int, int> nvrtc_version() {
  std::pair<int, int> version;
  check(nvrtcVersion(&version.first, &version.second), "nvrtcVersion");
  return version;
}

std::vector<int> known_architectures() {
  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count), "nvrtcGetNumSupportedArchs");
  std::vector<int> known(count);
  check(nvrtcGetSupportedArchs(known.data()), "nvrtcGetSupportedArchs");
  return known;
}

fs::path toolkit_headers() {
  // A package may be installed beside another toolkit than it was built with.
  Dl_info nvrtc{};
  dladdr(reinterpret_cast<void*>(&nvrtcVersion), &nvrtc);
  std::error_code missing;
  const fs::path beside =
      fs::canonical(nvrtc.dli_fname, missing).parent_path().parent_path() / "include";
  const fs::path built_with = TILEWRIGHT_TOOLKIT_HEADERS;
  // The NVIDIA wheels that PyTorch installs lack CCCL and crt/, which many other headers include.
  const bool is_partial = !fs::exists(beside / "crt", missing) && fs::exists(built_with, missing);
  return fs::exists(beside / "cuda_fp16.h", missing) && !is_partial ? beside : built_with;
}

std::string compiler_version() {
  const auto [major, minor] = nvrtc_version();
  return fmt::format("{}.{}", major, minor);
}

}  // namespace tilewright
