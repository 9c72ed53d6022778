// Compiles a user's kernel with nvcc, in two steps. The first makes PTX, in which the kernel's
// mangled name can be read. The second has ptxas assemble that kernel alone.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "device/compilation.hpp"
#include "device/compiler_log.hpp"
#include "device/user_options.hpp"
#include "device/user_source.hpp"
#include "io/command.hpp"
#include "io/files.hpp"
#include "io/temporary_folder.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;

/// nvcc runs its tools through a shell, which must find nothing to expand in an option.
std::string plain(std::string option) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_=.,+/: ").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!std::ranges::all_of(option, is_plain))
    throw CompileError(
        fmt::format("the option {} has characters that nvcc cannot be given", option));
  std::ranges::replace(option, ' ', ',');
  return option;
}

/// One word of a GCC response file, in which a backslash makes any character literal.
std::string escaped(std::string_view word) {
  std::string text;
  for (const char letter : word) text += {'\\', letter};
  return text + '\n';
}

/// Takes the symbol out of `variable = symbol;` or `variable = generic(symbol);`, and returns it.
std::string take_initializer(std::string& ptx, const std::string& variable) {
  const std::size_t name = ptx.find(variable + " = ");
  if (name == std::string::npos) throw Error("nvcc left no " + variable + " in its PTX");
  const std::size_t start = name + variable.size();
  const std::size_t length = ptx.find(';', start) - start;
  const std::string value = ptx.substr(start + 3, length - 3);
  ptx.erase(start, length);
  const std::size_t open = value.find('(') + 1;
  return value.substr(open, value.find(')') - open);
}

/// A missing system header is reported in our wrapper for it, which hides the parameters' macros.
/// This moves such an error to the user's own #include.
std::string at_the_include(const std::string& error, const std::string& log,
                           const fs::path& source_folder) {
  constexpr std::string_view lead = "included from ";
  const std::size_t at = log.rfind(lead, log.find("fatal error"));
  if (!error.starts_with("system/") || at == std::string::npos) return error;
  std::string place = log.substr(at + lead.size(), log.find('\n', at) - at - lead.size());
  place.pop_back();  // A comma or a colon.
  return first_error(place + error.substr(error.find("): ") + 1), source_folder);
}

class NvccRun {
 public:
  NvccRun(const Compilation& compilation, const fs::path& nvcc)
      : compilation_(compilation), source_(compilation.source), command_{nvcc} {
    for (const std::string& option : compilation.options) take(option);
    for (const std::string& option : source_.user.value().nvcc_options) take(option);
    write_sources();
  }

  Cubin compile() {
    const std::string virtual_target = "compute_" + target_.substr(target_.find('_') + 1);
    command_.push_back("-arch=" + virtual_target);
    Words to_ptx = {"-ptx", "kernel.cu", "-Xcompiler=@cpp"};
    if (compilation_.syntax_only) to_ptx.emplace_back("--fdevice-syntax-only");
    require_no_redefinition(source_, run(to_ptx), compilation_.source_folder);
    if (compilation_.syntax_only) return {};

    Cubin cubin = {.code = read_file(folder_.path() / "kernel.ptx")};
    cubin.symbol = take_initializer(cubin.code, "tilewright_name");
    if (!source_.probe.empty()) cubin.probe = take_initializer(cubin.code, "tilewright_probe");
    cubin.syncs_grid = syncs_grid(cubin.code, cubin.symbol);
    if (target_ == virtual_target) return cubin;  // The driver will assemble it.

    write("kernel.ptx", cubin.code);
    command_.push_back("-code=" + target_);
    Words to_cubin = {"-cubin", "kernel.ptx"};
    if (!relocatable_) to_cubin.push_back("--entries=" + cubin.symbol);
    read_statistics(run(to_cubin), cubin);
    // A kernel that launches others calls into the device runtime, which must be linked in.
    const bool links = std::ranges::count(source_.user.value().nvcc_options, "-rdc=true") > 0;
    if (links) run({"-dlink", "-cubin", "kernel.cubin", "-lcudadevrt", "-o", "linked.cubin"});
    cubin.code = read_file(folder_.path() / (links ? "linked.cubin" : "kernel.cubin"));
    return cubin;
  }

 private:
  /// Paths and macros go to the preprocessor in a file, since nvcc splits its own at commas.
  void take(const std::string& option) {
    const auto is = [&](std::string_view start) { return option.starts_with(start); };
    // nvcc may belong to another toolkit, and knows its own headers.
    if (is("-I") && std::ranges::count(toolkit_include_path(), fs::path(option.substr(2))) > 0)
      return;
    if (is_for_nvrtc_alone(option)) return;
    if (is("-arch") || is("--gpu-architecture")) {
      target_ = plain(option_value(option));
    } else if (is("-I") || is("-D") || is("-U")) {
      preprocessor_ += escaped(option);
    } else if (is("--define-macro=") || is("--undefine-macro=")) {
      preprocessor_ += escaped((is("--d") ? "-D" : "-U") + option_value(option));
    } else if (is("--pre-include=") || is("-include=")) {
      main_file_ += fmt::format("#include \"{}\"\n", option_value(option));
    } else {
      relocatable_ = relocatable_ || option == "-rdc=true" || is("--relocatable-device-code=t");
      command_.push_back(plain(option));
    }
  }

  void write_sources() {
    // The copies lie as deep as the originals, so that no `#include "../x.h"` leaves this folder.
    const fs::path& original = source_.user.value().folder;
    for (auto depth = std::distance(original.begin(), original.end()); depth > 0; --depth)
      sources_ /= "in";
    for (const auto& [name, text] : source_.files) {
      if (!is_stand_in(name, text)) write(sources_ / name, compilation_.located(name));
    }
    for (const std::string& name : source_.user.value().system_headers)
      write("system" / fs::path(name),
            compilation_.hiding_parameters("#include_next <" + name + ">"));

    // An error after the #line is about the kernel's name, and says so.
    main_file_ += fmt::format("#include \"{}\"\n#line 1 \"KernelName\"\n", source_.file);
    const auto point_at = [&](const char* variable, const std::string& address) {
      main_file_ +=
          fmt::format("extern \"C\" {{ __device__ void* {} = (void*){}; }}\n", variable, address);
    };
    point_at("tilewright_name", "&" + source_.name);
    if (!source_.probe.empty()) point_at("tilewright_probe", source_.probe);
    write("kernel.cu", main_file_);
    // The copies come first in the search path, because the originals may be edited meanwhile.
    write("cpp", fmt::format("-I{} -Isystem\n{}", sources_.string(), preprocessor_));
  }

  void write(const fs::path& name, const std::string& text) const {
    write_private_file(folder_.path() / name, text);
  }

  /// Returns what nvcc printed.
  std::string run(const Words& more) const {
    Words words = command_;
    words.insert(words.end(), more.begin(), more.end());
    const CommandResult result = run_command(
        words, {.folder = folder_.path(), .environment = {{"TMPDIR", "."}, {"LC_ALL", "C"}}});
    require_unchanged_headers(source_);
    if (result.succeeded()) return result.output;
    if (result.signal != 0) throw Error("nvcc " + result.ending());
    const fs::path& copies = compilation_.source_folder;
    const std::string error =
        at_the_include(first_error(result.output, copies), result.output, copies);
    throw_compile_error(
        source_,
        error.empty() ? "nvcc: " + result.output.substr(0, result.output.find('\n')) : error,
        result.output);
  }

  const Compilation& compilation_;
  const KernelSource& source_;
  TemporaryFolder folder_{"tilewright-nvcc-"};
  fs::path sources_;  ///< Relative to `folder_`.
  Words command_;
  std::string target_;        ///< Such as "sm_90".
  std::string preprocessor_;  ///< The response file with its options.
  std::string main_file_;
  bool relocatable_ = false;
};

}  // namespace

Cubin run_nvcc(const Compilation& compilation, const fs::path& nvcc) {
  return NvccRun(compilation, nvcc).compile();
}

}  // namespace tilewright
