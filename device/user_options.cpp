#include "device/user_options.hpp"

#include <algorithm>
#include <filesystem>
#include <regex>

#include "io/environment.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

/// Normalises each option to `-name=value`, or to `-Xvalue` for a name of one letter.
std::vector<std::string> normalised(const std::vector<std::string>& items) {
  std::vector<std::string> options;
  bool wants_value = false;
  for (std::string item : items) {
    std::ranges::replace(item, '\t', ' ');
    for (const std::string& word : split(item, ' ')) {
      if (word.empty()) continue;
      const bool is_value = !options.empty() && (wants_value || !word.starts_with('-'));
      if (!is_value) options.emplace_back();
      const bool first_part =
          options.back().find('=') == std::string::npos && !options.back().starts_with("-I");
      options.back() +=
          !is_value || options.back().size() == 2 ? word : (first_part ? "=" : " ") + word;
      wants_value = !is_value && (word.starts_with("-X") || word.ends_with("-options")) &&
                    word.find('=') == std::string::npos;
    }
  }
  return options;
}

bool is_named(const std::string& option, const std::regex& names) {
  return std::regex_match(option.substr(0, std::min<std::size_t>(option.find('='), 64)), names);
}

/// Whether it concerns only the host's code, the linker, warnings or nvcc's own files. Line
/// information and ptxas's statistics are always on.
bool is_irrelevant(const std::string& option) {
  static const std::regex names(
      "-[OWLM].*|-[lox].*|-m(32|64)?|-t[0-9]*|-(c|g|E|v|pg)|--?(Xcompiler|Xlinker|Xarchive|Xnvlink|"
      "(compiler|linker|archive|nvlink)-options|optimize|debug|profile|machine|m64|W.*|x|compile|"
      "cuda|cubin|fatbin|ptx|preprocess|link|lib|run|run-args|shared|cudart|cudadevrt|library|"
      "library-path|output-.*|odir|keep|keep-dir|save-temps|time|threads|verbose|dryrun|arbin|"
      "archiver-binary|generate-line-info|generate-.*dependenc.*|dependency-.*|res-usage|resource-"
      "usage|"
      "default-stream|forward-unknown-.*|dlto|dlink-time-opt|no-compress|compress-mode|Xfatbin|"
      "gencode|generate-code|code|gpu-code)");
  return is_named(option, names);
}

/// A host compiler that was named on another machine may be absent here.
bool names_a_host_compiler(const std::string& option) {
  static const std::regex compilers(
      R"((.{1,60}-)?(gcc|g\+\+|c\+\+|cc|clang|clang\+\+|nvc\+\+)(-[0-9.]{1,9})?)");
  const std::filesystem::path path = option_value(option);
  std::error_code missing;
  if (path.is_absolute() && exists(path / "gcc", missing)) return true;
  if (!std::regex_match(path.filename().string(), compilers) ||
      (path.is_relative() && path.has_parent_path()))
    return false;
  return std::ranges::any_of(
      split(environment_variable("PATH"), ':'),
      [&](const std::string& folder) { return exists(folder / path, missing); });
}

}  // namespace

UserOptions sort_options(const std::vector<std::string>& items) {
  static const std::regex for_nvcc(
      "--?(expt-[a-z-]+|extended-lambda|allow-unsupported-compiler|no-host-device-[a-z-]+|nohd.+|"
      "ftemplate-.+|Xcudafe|Xcicc|static-global-template-stub|no-exceptions|noeh)");
  static const std::regex host_compiler("-ccbin|--compiler-bindir");
  static const std::regex relocatable("-rdc|--relocatable-device-code|-dc|--device-c");
  static const std::regex architecture("--?(arch|gpu-architecture)");
  static const std::regex generation("--?(gencode|generate-code)");

  const std::vector<std::string> options = normalised(items);
  const auto generations = std::ranges::count_if(
      options, [](const std::string& one) { return is_named(one, generation); });
  UserOptions sorted;
  for (const std::string& option : options) {
    // A target such as sm_90a enables instructions of its own, so it is kept. Any other is replaced
    // by the GPU's.
    const std::size_t target = option.rfind("=sm_");
    const bool specific = target != std::string::npos && option.ends_with('a');
    if (option.starts_with("-optf") || option.starts_with("--options-file"))
      throw InputError(option + " is not read: list its options themselves");
    if (is_named(option, architecture)) {
      if (specific) sorted.common.push_back(option);
    } else if (specific && generations == 1 && is_named(option, generation)) {
      sorted.common.push_back("-arch" + option.substr(target));
    } else if (is_named(option, relocatable)) {
      if (!option.ends_with("false")) sorted.nvcc.emplace_back("-rdc=true");
    } else if (is_named(option, host_compiler)) {
      if (names_a_host_compiler(option)) sorted.nvcc.push_back(option);
    } else if (is_named(option, for_nvcc)) {
      sorted.nvcc.push_back(option);
    } else if (option.starts_with("-isystem=") || option.starts_with("--system-include=")) {
      sorted.common.push_back("-I" + option_value(option));
    } else if (option.find("-std=") <= 1 &&
               (option.ends_with("03") || option.ends_with("11") || option.ends_with("14"))) {
      sorted.common.emplace_back("--std=c++17");  // The toolkit's own headers need it.
    } else if (!is_irrelevant(option)) {
      sorted.common.push_back(option);
    }
  }
  return sorted;
}

std::string option_value(const std::string& option) { return option.substr(option.find('=') + 1); }

bool is_for_nvrtc_alone(const std::string& option) {
  static const std::regex names(
      "--?(default-device|device-as-default-execution-space|no-cache|device-int128|device-float128|"
      "builtin-move-forward|builtin-initializer-list|minimal|no-source-include|pch.*)");
  return is_named(option, names);
}

}  // namespace tilewright
