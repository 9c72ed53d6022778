#include "kernels/map/function.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <regex>

#include "device/compiler.hpp"
#include "kernels/embedded.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr const char* kernel_file = "kernels/map/elementwise.cuh";
constexpr int capability_without_a_gpu = 90;
constexpr std::size_t longest_source = 4 * mib;

/// NVRTC has no standard headers, but people include these from habit.
void add_familiar_headers(SourceFiles& files) {
  for (const char* name : {"cmath", "math.h", "cuda.h", "cuda_runtime.h"}) files[name] = "\n";
  for (const char* name : {"cstdint", "stdint.h"}) {
    files[name] = "#pragma once\n#include <cuda/std/cstdint>\n";
    for (const char* type : {"int8_t", "int16_t", "int32_t", "int64_t", "uint8_t", "uint16_t",
                             "uint32_t", "uint64_t"}) {
      files[name] += fmt::format("using cuda::std::{0};\nnamespace std {{ using ::{0}; }}\n", type);
    }
  }
}

/// With the headers beside it that it includes, so that the hash covers them.
void add_users_file(SourceFiles& files, const std::string& name, std::string_view text,
                    const fs::path& folder) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  files[name] = std::string(text) + '\n';

  static const std::regex directive(R"re(#\s{0,20}include\s{0,20}"([^"]{1,255})")re");
  for (const std::string& line : split(text, '\n')) {
    std::smatch found;
    if (!std::regex_search(line, found, directive, std::regex_constants::match_continuous))
      continue;
    const fs::path header = folder / found.str(1);
    std::error_code missing;  // The compiler says so, with the line.
    if (!files.contains(found.str(1)) && fs::is_regular_file(header, missing)) {
      add_users_file(files, found.str(1), read_function(header).source, header.parent_path());
    }
  }
}

/// Fit for an `#include`, and for the name of a problem.
std::string plain_name(const fs::path& path) {
  std::string name = path.filename();
  std::ranges::replace_if(
      name,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '.' && letter != '-';
      },
      '_');
  return name.empty() ? "map.cu" : name;
}

std::string describe(const MapType& type) {
  return type.kind == 'V' ? fmt::format("{} bytes", type.bytes)
                          : fmt::format("{}{}", static_cast<char>(type.kind), type.bytes);
}

bool fits(std::int64_t value, const MapType& type) {
  const int bits = type.kind == 'b' ? 1 : 8 * type.bytes - (type.kind == 'i' ? 1 : 0);
  if (value < 0 && type.kind != 'i') return false;
  return bits >= 63 || (value >> bits) == (value < 0 ? -1 : 0);
}

}  // namespace

KernelSource CheckedFunction::kernel(Index threads) const {
  return {"map_elementwise",
          kernel_file,
          files,
          {{"TILEWRIGHT_THREADS", std::to_string(threads)}},
          true};
}

void CheckedFunction::bind(const MapArguments& arguments, Operands& operands) const {
  if (std::ssize(arguments) != signature.scalar_count) {
    throw InputError(
        fmt::format("the function {} takes {} arguments behind the index, and got {}: give one for "
                    "each (--arg)",
                    name, signature.scalar_count, arguments.size()));
  }
  for (int i = 0; i < signature.scalar_count; ++i) {
    const MapType& type = signature.scalars[i];
    const auto* const whole = std::get_if<std::int64_t>(&arguments[i]);
    const double real =
        whole != nullptr ? static_cast<double>(*whole) : std::get<double>(arguments[i]);
    if (type.kind == 'f') {
      operands.scalars[i].real = real;
    } else if (whole != nullptr && fits(*whole, type)) {
      operands.scalars[i].whole = *whole;
    } else {
      throw InputError(
          fmt::format("argument {} of {} is {}: give a whole number that fits its type, {}", i + 1,
                      name, real, describe(type)));
    }
  }
}

void CheckedFunction::require_input(const NpyFile& array) const {
  const NpyType& type = array.header.type;
  const auto is_number = [](int kind) {
    return std::string_view("fiub").find(static_cast<char>(kind)) != std::string_view::npos;
  };
  const bool misread = is_number(type.kind) && is_number(signature.in.kind) &&
                       (type.kind == 'f') != (signature.in.kind == 'f');
  if (type.bytes != signature.in.bytes || misread) {
    throw InputError(fmt::format(
        "{} has elements of {} bytes, {}, and the function {} takes {}: make the two types agree, "
        "padding included",
        array.name, type.bytes, type.descr.substr(0, 120), name, describe(signature.in)));
  }
  if (type.big_endian) {
    throw InputError(fmt::format(
        "{} is big-endian: convert it with a.astype(a.dtype.newbyteorder('<'))", array.name));
  }
}

CheckedFunction built_in_function() {
  return {
      "f32", with_includes(kernel_file, kernel_files()), {.in = {12, 4, 'V'}, .out = {4, 4, 'f'}}};
}

CheckedFunction check_function(const MapFunction& function, int capability) {
  const std::string file = plain_name(function.path);
  CheckedFunction checked = built_in_function();
  checked.name = fs::path(file).stem();
  checked.files["kernels/map/function.cuh"] = fmt::format("#include \"{}\"\n", file);
  add_familiar_headers(checked.files);
  add_users_file(checked.files, file, function.source, fs::path(function.path).parent_path());

  std::string code;
  try {
    code =
        compile(checked.kernel(256), capability > 0 ? capability : capability_without_a_gpu).code;
  } catch (const CompileError& error) {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(": ") + 2);
    if (!cause.starts_with("kernels/")) throw InputError(std::string(cause));
    throw InputError(fmt::format(
        "{} must define one `__device__ Out map(In element, long long index, ...)` ({})",
        function.path, cause.substr(cause.find(": ") + 2)));
  }
  const Marker marker = signature_marker;
  const std::size_t at = code.find(reinterpret_cast<const char*>(&marker), 0, sizeof(marker));
  if (at == std::string::npos) throw Error("the compiler left no signature in " + function.path);
  code.copy(reinterpret_cast<char*>(&checked.signature), sizeof(MapSignature), at);
  return checked;
}

MapFunction read_function(const fs::path& path) {
  std::error_code unreadable;  // read_file reports it.
  if (const std::size_t size = fs::file_size(path, unreadable);
      !unreadable && size > longest_source) {
    throw InputError(
        fmt::format("{} is over the limit of 4 MiB for a function's source", path.string()));
  }
  MapFunction function = {read_file(path), path};
  if (function.source.find('\0') != std::string::npos) {
    throw InputError(fmt::format(
        "{} is not CUDA source in UTF-8: check its name, or save it as that", path.string()));
  }
  return function;
}

MapArguments parse_arguments(const std::vector<std::string>& texts) {
  MapArguments arguments;
  for (const std::string& text : texts) {
    const char* const last = text.data() + text.size();
    std::int64_t whole = 0;
    const auto [end, error] =
        std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), last, whole);
    if (error == std::errc{} && end == last) {
      arguments.emplace_back(whole);
    } else {
      arguments.emplace_back(parse_real(text));
    }
  }
  return arguments;
}

}  // namespace tilewright
