#include "kernels/map/detail/function.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "device/compiler.hpp"
#include "device/user_source.hpp"
#include "io/quantities.hpp"
#include "kernels/embedded.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr const char* kernel_file = "kernels/map/elementwise.cuh";
constexpr const char* probe_file = "kernels/map/detail/layout_probe.cuh";
constexpr const char* the_function = "the function";

bool fits_integer(std::int64_t value, const MapType& type) {
  const int bits = type.kind == 'b' ? 1 : 8 * type.bytes - (type.kind == 'i' ? 1 : 0);
  if (value < 0 && type.kind != 'i') return false;
  return bits >= 63 || (value >> bits) == (value < 0 ? -1 : 0);
}

/// Rounding to the nearest value is fine. Overflow is not, nor is underflow that moves it by 1%.
bool fits_floating(double value, const MapType& type) {
  if (type.bytes == sizeof(double) || !std::isfinite(value)) return true;
  const bool half = type.bytes == 2;
  const double overflows = half ? 65520 : 0x1.ffffffp127;  // Halfway past the largest value.
  const double least = half ? 0x1p-24 : std::numeric_limits<float>::denorm_min();
  return std::abs(value) < overflows &&
         std::abs(std::remainder(value, least)) <= 0.01 * std::abs(value);
}

/// A plain number is known from the signature. Any other type takes a second compilation.
void find_layouts(CheckedFunction& function, int capability) {
  const MapSignature& signature = function.signature;
  if (signature.in.kind != 'V' && signature.out.kind != 'V') {
    const auto number = [](const MapType& type) {
      return ElementLayout{the_function,
                           {{field_kind_of(static_cast<char>(type.kind)), {0, type.bytes}}}};
    };
    function.in = number(signature.in);
    function.out = number(signature.out);
    return;
  }
  KernelSource probe = function.kernel(256);
  probe.name = "map_probe";
  probe.file = probe_file;
  probe.user.value().default_instance.reset();
  probe.files[probe_file] = kernel_files().at(probe_file);
  // A debug build keeps calls that optimization removes. As relocatable code, it needs no callee.
  probe.options.insert(probe.options.end(), {"--device-debug", "--relocatable-device-code=true"});
  const std::string cubin = compile(probe, capability).code;
  function.in = layout_of_pointee(cubin, "map_probe_in", the_function);
  function.out = layout_of_pointee(cubin, "map_probe_out", the_function);
}

}  // namespace

std::string describe(const MapType& type) {
  return type.kind == 'V' ? fmt::format("{} bytes", type.bytes)
                          : fmt::format("{}{}", static_cast<char>(type.kind), type.bytes);
}

KernelSource CheckedFunction::kernel(Index threads) const {
  return {.name = "map_elementwise",
          .file = kernel_file,
          .files = files,
          .macros = {{"TILEWRIGHT_THREADS", std::to_string(threads)}},
          .options = options,
          .user = user};
}

Scalars CheckedFunction::scalars(const MapArguments& arguments) const {
  if (std::ssize(arguments) != signature.scalar_count) {
    throw InputError(
        fmt::format("the function {} takes {} arguments behind the index, and got {}: give one for "
                    "each (--arg)",
                    name, signature.scalar_count, arguments.size()));
  }
  Scalars values{};
  for (int i = 0; i < signature.scalar_count; ++i) {
    const MapType& type = signature.scalars[i];
    const double real =
        std::visit([](auto value) { return static_cast<double>(value); }, arguments[i]);
    std::optional<std::int64_t> whole;
    // From 2^53 on, a double may have been rounded from another whole number.
    if (real == std::floor(real) && std::abs(real) < 0x1p53)
      whole = static_cast<std::int64_t>(real);
    if (const auto* const given = std::get_if<std::int64_t>(&arguments[i])) whole = *given;
    if (type.kind == 'f') {
      if (!fits_floating(real, type)) {
        throw InputError(
            fmt::format("argument {} of {} is {}, outside the range of its type, {}: make the "
                        "parameter a double",
                        i + 1, name, real, describe(type)));
      }
      values[i].real = real;
    } else if (whole && fits_integer(*whole, type)) {
      values[i].whole = *whole;
    } else {
      throw InputError(
          fmt::format("argument {} of {} is {}: give a whole number that fits its type, {}", i + 1,
                      name, real, describe(type)));
    }
  }
  return values;
}

void CheckedFunction::require_input(const NpyFile& array) const {
  const NpyType& type = array.header.type;
  if (type.bytes != signature.in.bytes) {
    throw InputError(fmt::format(
        "{} has elements of {} bytes, {}, and the function {} takes {}: make the two types agree, "
        "padding included",
        array.name, type.bytes, type.descr.substr(0, 120), name, describe(signature.in)));
  }
  if (type.big_endian) {
    throw InputError(fmt::format(
        "{} is big-endian: convert it with a.astype(a.dtype.newbyteorder('<'))", array.name));
  }
  if (const std::optional<std::string> fault = mismatch(layout_of(type, "the file"), in)) {
    throw InputError(fmt::format("{} does not suit the function {}: {}: make the two types agree",
                                 array.name, name, *fault));
  }
}

void CheckedFunction::require_arrays(const detail::HostType& in_type,
                                     const detail::HostType& out_type) const {
  if (std::cmp_not_equal(in_type.bytes, signature.in.bytes) ||
      std::cmp_not_equal(out_type.bytes, signature.out.bytes)) {
    throw InputError(fmt::format(
        "the function {} maps {} bytes to {}, but the arrays have elements of {} and {}", name,
        signature.in.bytes, signature.out.bytes, in_type.bytes, out_type.bytes));
  }
  for (const std::optional<std::string>& fault :
       {mismatch(layout_of(in_type, "the input"), in),
        mismatch(out, layout_of(out_type, "the output"))}) {
    if (fault) {
      throw InputError(fmt::format(
          "the arrays do not suit the function {}: {}: make the two types agree", name, *fault));
    }
  }
}

CheckedFunction built_in_function() {
  return {
      .name = "f32",
      .files = with_includes(kernel_file, kernel_files()),
      .signature = {.in = {12, 4, 'V'}, .out = {4, 4, 'f'}},
      .in = layout_of(parse_npy_type("[('x', '<f4'), ('y', '<f4'), ('z', '<f4')]"), the_function),
      .out = layout_of(parse_npy_type("'<f4'"), the_function)};
}

CheckedFunction check_function(const MapFunction& function, int capability) {
  KernelSource own = user_source(function.source, function.path);
  CheckedFunction checked = built_in_function();
  checked.name = fs::path(own.file).stem();
  checked.files.merge(own.files);
  checked.files["kernels/map/function.cuh"] = fmt::format("#include \"{}\"\n", own.file);
  // After `using namespace std`, a bare `map` could also mean std::map.
  if (std::ranges::any_of(own.user.value().system_headers, [](const std::string& header) {
        return header == "map" || header.starts_with("bits/");
      }))
    checked.files["kernels/map/function.cuh"] += "#define map ::map\n";
  checked.options = own.options;
  checked.user = own.user;
  const KernelSource usual = checked.kernel(256);
  checked.user.value().default_instance = {usual.name, usual.macros, usual.probe};

  if (capability <= 0) capability = capability_without_a_gpu;
  std::string code;
  try {
    code = compile(checked.kernel(256), capability).code;
  } catch (const CompileError& error) {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(": ") + 2);
    if (!cause.starts_with("kernels/") && !cause.starts_with("At end"))
      throw InputError(std::string(cause));
    throw InputError(
        fmt::format("{}({}): by its end, it must close its braces and define one `__device__ Out "
                    "map(In element, long long index, ...)` ({})",
                    own.file, std::ranges::count(function.source, '\n') + 1,
                    cause.substr(cause.find(": ") + 2)));
  }
  const Marker marker = signature_marker;
  const std::size_t at = code.find(reinterpret_cast<const char*>(&marker), 0, sizeof(marker));
  if (at == std::string::npos) throw Error("the compiler left no signature in " + function.path);
  code.copy(reinterpret_cast<char*>(&checked.signature), sizeof(MapSignature), at);
  find_layouts(checked, capability);
  return checked;
}

MapFunction read_function(const fs::path& path) { return {read_user_source(path), path}; }

MapArguments parse_arguments(const std::vector<std::string>& texts) {
  MapArguments arguments;
  for (const std::string& text : texts) {
    // An integer would lose the sign of -0.
    if (std::int64_t whole = 0; read_number(text, whole) == std::errc{} && text != "-0") {
      arguments.emplace_back(whole);
    } else {
      arguments.emplace_back(parse_real(text));
    }
  }
  return arguments;
}

}  // namespace tilewright
