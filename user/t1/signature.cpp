#include "user/t1/signature.hpp"

#include <fmt/format.h>

#include "tilewright/error.hpp"
#include "user/embedded.hpp"

namespace tilewright {
namespace {

bool is_integer(const ArgumentType& type) { return type.kind == 'i' || type.kind == 'u'; }
bool is_byte(const ArgumentType& type) { return is_integer(type) && type.number_bytes == 1; }

}  // namespace

void add_signature_probe(KernelSource& source) {
  const std::string file = "user/t1/signature.cuh";
  source.files[file] = user_files().at(file);
  source.files.at(source.file).insert(0, fmt::format("#include \"{}\"\n", file));
  source.probe =
      fmt::format("&tilewright_signature<decltype(tilewright_codes_of(&{}))>", source.name);
}

// The Itanium C++ ABI spells a template argument of the type long long as "Lx", its digits, and
// "E".
Signature read_signature(const std::string& probe) {
  Signature signature;
  for (std::size_t at = 0; (at = probe.find("Lx", at)) != std::string::npos;) {
    const std::size_t code = std::stoull(probe.substr(at += 2));
    signature.push_back({{.bytes = code >> 18 & 0xffff,
                          .is_pointer = (code >> 16 & 1) != 0,
                          .kind = static_cast<char>(code & 0xff),
                          .number_bytes = code >> 8 & 0xff},
                         (code >> 17 & 1) != 0,
                         code >> 34});
  }
  return signature;
}

bool suits(const ArgumentType& argument, const ArgumentType& parameter) {
  if (argument.bytes != parameter.bytes) return false;
  if (argument.is_pointer != parameter.is_pointer) {
    // A struct may wrap a pointer, and the driver's own pointers are integers.
    return argument.is_pointer ? parameter.kind == 'V'
                               : argument.kind == 'V' || is_integer(argument);
  }
  if (argument.kind == 'V' || parameter.kind == 'V') return true;
  if (argument.is_pointer && (is_byte(argument) || is_byte(parameter))) return true;
  if (argument.number_bytes != parameter.number_bytes) return false;
  // The host has no 8- or 16-bit floating-point types, so such values may be passed as integers.
  if (is_integer(argument)) return is_integer(parameter) || parameter.number_bytes <= 2;
  return argument.kind == parameter.kind;
}

std::string to_string(const ArgumentType& type) {
  if (type.kind == 'V') return type.is_pointer ? "void*" : fmt::format("{} bytes", type.bytes);
  std::string name = type.kind == 'B'         ? "bfloat16"
                     : type.kind == 'E'       ? "fp8_e4m3"
                     : type.kind == 'F'       ? "fp8_e5m2"
                     : is_integer(type)       ? fmt::format("{}int{}", type.kind == 'u' ? "u" : "",
                                                            8 * type.number_bytes)
                     : type.number_bytes == 2 ? "half"
                     : type.number_bytes == 4 ? "float"
                                              : "double";
  if (type.is_pointer) return name + "*";
  const std::size_t lanes = type.bytes / type.number_bytes;
  return lanes == 1 ? name : fmt::format("{}x{}", name, lanes);
}

void require_matching(const Signature& signature, const std::vector<NamedType>& arguments) {
  if (signature.size() != arguments.size()) {
    throw InputError(fmt::format("the kernel takes {} arguments, and {} were given",
                                 signature.size(), arguments.size()));
  }
  for (std::size_t i = 0; i < signature.size(); ++i) {
    const auto& [name, given] = arguments[i];
    const ArgumentType& wanted = signature[i].type;
    if (suits(given, wanted)) continue;
    const std::string position = fmt::format("argument {}", i + 1);
    const std::string which =
        name.empty() || name == position ? position : fmt::format("{} ({})", position, name);
    if (given.bytes == wanted.bytes) {
      throw InputError(fmt::format("{} has the type {}, and the kernel takes {} there", which,
                                   to_string(given), to_string(wanted)));
    }
    throw InputError(fmt::format("{} has {} bytes, and the kernel takes {} there: check its type",
                                 which, given.bytes, wanted.bytes));
  }
}

}  // namespace tilewright
