#include "device/user_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/compiler.hpp"
#include "device/user_headers.hpp"
#include "device/user_options.hpp"
#include "io/files.hpp"
#include "io/hash.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_source = 4 * mib;

std::string for_each_name(std::string_view names, const char* pattern) {
  std::string text;
  for (const std::string& name : split(names, ' '))
    text += fmt::format(fmt::runtime(pattern), name);
  return text;
}

/// Minimal stand-ins for the standard headers that kernels often include, which NVRTC lacks.
/// Anything more is left to nvcc. Their text is part of every stored winner's source hash, so
/// changing it would orphan those winners.
SourceFiles stand_in_headers() {
  SourceFiles files;
  for (const std::string& name :
       split("cuda.h cuda_runtime.h cstdio stdio.h cstdlib stdlib.h cassert assert.h", ' '))
    files[name] = "\n";
  for (const std::string& name : split("array limits type_traits utility", ' ')) {
    files[name] = fmt::format(
        "#include <cuda/std/{}>\nnamespace std {{ using namespace cuda::std; }}\n", name);
  }
  files["cfloat"] = files["float.h"] =
      "#define FLT_MAX 0x1.fffffep127f\n#define FLT_MIN 0x1p-126f\n#define FLT_EPSILON 0x1p-23f\n"
      "#define DBL_MAX 0x1.fffffffffffffp1023\n#define DBL_MIN 0x1p-1022\n#define DBL_EPSILON "
      "0x1p-52\n";
  files["climits"] = files["limits.h"] = "#include <cuda/std/climits>\n";
  files["cstddef"] = files["stddef.h"] = "namespace std { using ::size_t; using ::ptrdiff_t; }\n";
  files["cstdint"] = files["stdint.h"] = files["inttypes.h"] =
      "#include <cstddef>\n#include <cuda/std/cstdint>\n" +
      for_each_name("int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t uintptr_t",
                    "using cuda::std::{0};\nnamespace std {{ using ::{0}; }}\n");
  files["cmath"] = files["math.h"] =
      "#ifndef M_PI\n#define M_PI 3.14159265358979323846\n#endif\n"
      "#ifndef INFINITY\n#define INFINITY __int_as_float(0x7f800000)\n#endif\n"
      "#ifndef NAN\n#define NAN __int_as_float(0x7fffffff)\n#endif\n" +
      for_each_name(
          "abs acos asin atan atan2 cbrt ceil cos cosh erf exp exp2 fabs floor fma fmax fmin fmod "
          "hypot "
          "isfinite isinf isnan log log10 log2 pow round sin sinh sqrt tan tanh trunc",
          "namespace std {{ using ::{}; }}\n");
  return files;
}

/// The file's name, reduced to characters that are safe in an `#include` and in a problem's name.
std::string plain_name(const fs::path& path) {
  std::string name = path.filename();
  std::ranges::replace_if(
      name,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '.' && letter != '-';
      },
      '_');
  return name.empty() ? "source.cu" : name;
}

}  // namespace

std::string read_user_source(const fs::path& path) {
  std::error_code unreadable;  // read_file reports it.
  if (const std::size_t size = fs::file_size(path, unreadable);
      !unreadable && size > longest_source) {
    throw InputError(fmt::format("{} is over the limit of 4 MiB for a source file", path.string()));
  }
  std::string text = read_file(path);
  if (text.find('\0') != std::string::npos) {
    throw InputError(fmt::format(
        "{} is not CUDA source in UTF-8: check its name, or save it as that", path.string()));
  }
  return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

KernelSource user_source(std::string text, const fs::path& path, std::vector<std::string> options,
                         std::vector<std::string> macro_values) {
  text = std::string(without_byte_order_mark(text));
  const fs::path folder = fs::absolute(path.empty() ? "source.cu" : path).parent_path();

  std::vector<fs::path> search_path = {folder};
  std::string pre_included;
  for (std::string& option : options) {
    const std::string value = option_value(option);
    if (option.starts_with("--pre-include=") || option.starts_with("-include="))
      pre_included += fmt::format("#include \"{}\"\n", value);
    if (option.starts_with("-D") || option.starts_with("--define-macro="))
      macro_values.push_back(value);
    if (option.starts_with("--include-path=")) option = "-I" + value;
    if (!option.starts_with("-I")) continue;
    search_path.push_back(folder / option.substr(2));
    option = "-I" + search_path.back().string();
  }

  KernelSource source = {"", plain_name(path), stand_in_headers(), {}, std::move(options)};
  const IncludedHeaders headers = find_headers(pre_included + text, search_path, macro_values);
  source.user = {.folder = folder, .system_headers = headers.system};
  Hash hash;
  for (const auto& [name, contents] : headers.own) {
    hash.add(contents);
    source.headers[name] = Hash().add(contents).hex();
  }
  source.files[source.file] = text + '\n';
  source.files["hash-of-headers"] = hash.hex();
  source.options.emplace_back("-default-device");  // Makes unannotated functions __device__.
  source.options.push_back("-I" + folder.string());
  for (const fs::path& include : toolkit_include_path())
    source.options.push_back("-I" + include.string());
  return source;
}

std::vector<fs::path> toolkit_include_path() {
  static const fs::path toolkit = toolkit_headers();
  return {toolkit, toolkit / "cccl"};  // From CUDA 13, <cuda/std/...> is in a folder of its own.
}

bool is_stand_in(const std::string& name, const std::string& text) {
  static const SourceFiles stand_ins = stand_in_headers();
  return stand_ins.contains(name) && stand_ins.at(name) == text;
}

}  // namespace tilewright
