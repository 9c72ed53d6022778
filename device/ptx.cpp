#include "device/ptx.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#define NVJITLINK_NO_INLINE  // Its inline wrappers call names that only one minor version has.
#include <nvJitLink.h>

#include <algorithm>

#include "device/compilation.hpp"
#include "device/compiler_log.hpp"
#include "device/kernel_cache.hpp"
#include "device/user_options.hpp"
#include "io/c_strings.hpp"
#include "io/quantities.hpp"

namespace tilewright {
namespace {

using Words = std::vector<std::string>;

constexpr std::int64_t registers_per_block = 64 * 1024;

bool is_architecture(const std::string& option) {
  return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
}

/// Such as "sm_90" or "sm_90a", or "compute_120" for a GPU that the toolkit does not know.
std::string target_of(const KernelSource& source, int capability) {
  const Words options = compiler_options(source, capability);
  return option_value(*std::ranges::find_if(options, is_architecture));
}

/// The library takes long to load, so only a program that assembles PTX pays for that.
template <class... Arguments>
nvJitLinkResult call(const char* name, Arguments... arguments) {
  static const std::string file = fmt::format("libnvJitLink.so.{}", nvrtc_version().first);
  static void* const library = dlopen(file.c_str(), RTLD_LAZY);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw Error(file + " cannot be loaded: install the toolkit's nvJitLink");
  return reinterpret_cast<nvJitLinkResult (*)(Arguments...)>(function)(arguments...);
}

/// `getter` names one of nvJitLink's pairs of functions, for a size and for the bytes.
std::string output_of(nvJitLinkHandle linker, const std::string& getter) {
  std::size_t size = 0;
  if (call((getter + "Size").c_str(), linker, &size) != NVJITLINK_SUCCESS) return "";
  std::string bytes(size, '\0');
  if (size > 0 && call(getter.c_str(), linker, bytes.data()) != NVJITLINK_SUCCESS) return "";
  return bytes;
}

Cubin run_nvjitlink(const std::string& name, Cubin kernel, const Words& options) {
  std::vector<char*> words = c_strings(options);
  nvJitLinkHandle linker = nullptr;
  nvJitLinkResult status =
      call("nvJitLinkCreate", &linker, static_cast<std::uint32_t>(options.size()), words.data());
  const auto destroy = [](nvJitLinkHandle* own) { call("nvJitLinkDestroy", own); };
  const std::unique_ptr<nvJitLinkHandle, decltype(destroy)> owner(&linker, destroy);

  if (status == NVJITLINK_SUCCESS) {
    status = call("nvJitLinkAddData", linker, NVJITLINK_INPUT_PTX, kernel.code.c_str(),
                  kernel.code.size() + 1, "kernel.ptx");
  }
  if (status == NVJITLINK_SUCCESS) status = call("nvJitLinkComplete", linker);
  if (status == NVJITLINK_SUCCESS) kernel.code = output_of(linker, "nvJitLinkGetLinkedCubin");
  if (status != NVJITLINK_SUCCESS || kernel.code.empty()) {
    const std::string log = output_of(linker, "nvJitLinkGetErrorLog");
    const std::string error = first_error(log, "/");
    throw CompileError(fmt::format("{} does not compile: {}", name,
                                   error.empty() ? log.substr(0, log.find('\n')) : error),
                       log);
  }
  read_statistics(output_of(linker, "nvJitLinkGetInfoLog"), kernel);
  return kernel;
}

/// Those of the user's options that act after the PTX is made.
Words assembler_options(const KernelSource& source) {
  Words options;
  for (const std::string& option : source.options) {
    if (option.find("-maxrregcount") <= 1)
      options.push_back("-maxrregcount=" + option_value(option));
    if (!option.starts_with("-Xptxas") && !option.starts_with("--ptxas-options")) continue;
    for (const std::string& word : split(option_value(option), ','))
      options.push_back("-Xptxas=" + word);
  }
  return options;
}

}  // namespace

Cubin compile_to_ptx(const KernelSource& source, int capability) {
  const std::string target = target_of(source, capability);
  KernelSource in_ptx = source;
  std::erase_if(in_ptx.options, is_architecture);
  in_ptx.options.push_back("--gpu-architecture=compute" + target.substr(target.find('_')));
  Cubin ptx = compile(in_ptx, capability);
  ptx.code.erase(ptx.code.find_last_not_of('\0') + 1);
  return ptx;
}

Cubin assemble_ptx(const KernelSource& source, Cubin ptx, int capability, std::int64_t threads) {
  const std::string target = target_of(source, capability);
  if (target.starts_with("compute")) return ptx;  // The driver will assemble it.
  Words options = assembler_options(source);
  options.insert(options.end(), {"-arch=" + target, "-lineinfo", "-no-cache", "-verbose",
                                 "-Xptxas=-v", "-kernels-used=" + ptx.symbol});

  const KernelSource text = {source.name, "kernel.ptx", {{"kernel.ptx", ptx.code}}, {}};
  const auto cached = [&] {
    const KernelCache cache(text, options, {});
    if (const std::optional<Cubin> known = cache.find()) return *known;
    Cubin cubin = run_nvjitlink(source.name, ptx, options);
    cache.keep(cubin);
    return cubin;
  };
  Cubin cubin = cached();
  // Registers are allocated in multiples of eight per thread, and warps in multiples of four.
  const std::int64_t most = registers_per_block / ((threads + 127) / 128 * 128) / 8 * 8;
  if (cubin.registers <= most) return cubin;
  std::erase_if(options, [](const std::string& one) { return one.starts_with("-maxrregcount"); });
  options.push_back(fmt::format("-maxrregcount={}", most));
  return cached();
}

}  // namespace tilewright
