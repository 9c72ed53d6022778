#include "runtime/core/fingerprint.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "device/machine_code.hpp"
#include "io/hash.hpp"

namespace tilewright {
namespace {

bool is_identifier_char(unsigned char character) {
  return std::isalnum(character) != 0 || character == '_';
}

/// The length of the comment, `#include` line or blank that `text` starts with, or 0.
std::size_t filler_at(std::string_view text) {
  if (text.starts_with("//") || text.starts_with("#include"))
    return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  return std::isspace(static_cast<unsigned char>(text[0])) != 0 || text.starts_with("\\\n") ? 1 : 0;
}

/// The length of the string, word or other character that `text` starts with.
std::size_t token_at(std::string_view text) {
  std::size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  while (is_identifier_char(text[0]) && end < text.size() && is_identifier_char(text[end])) ++end;
  return end;
}

std::string source_of(const DryRun& run) {
  Hash hash;
  for (const KernelSource& kernel : run.kernels) {
    hash.add(kernel.name).add(token_hash(kernel.files));
    for (const std::string& option : compiler_options(kernel, 0)) hash.add(option);
  }
  return hash.add(run.host_code).hex();
}

std::string code_of(const DryRun& run, int capability) {
  Hash hash;
  for (const KernelSource& kernel : run.kernels) {
    const Cubin cubin = compile(kernel, capability);
    if (is_ptx(cubin)) {
      hash.add(token_hash({{"", cubin.code}}));
    } else {
      add_machine_code(hash, cubin);
    }
  }
  return hash.add(run.host_code).hex();
}

}  // namespace

Fingerprint Fingerprint::of(const DryRun& run, int capability) {
  return {capability, source_of(run), code_of(run, capability), run.launches.value_or("")};
}

bool Fingerprint::matches(const DryRun& run) const try {
  return run.launches.value_or(launches) == launches &&
         (source_of(run) == source || code_of(run, capability) == code);
} catch (const CompileError&) {
  return false;
}

std::string token_hash(const SourceFiles& files) {
  std::multiset<std::string> hashes;
  for (const auto& [name, contents] : files) {
    Hash hash;
    for (std::string_view rest = contents; !rest.empty();) {
      const std::size_t filler = filler_at(rest);
      const std::size_t length = filler > 0 ? filler : token_at(rest);
      if (filler == 0) hash.add(rest.substr(0, length));
      rest.remove_prefix(length);
    }
    hashes.insert(hash.hex());
  }
  Hash all;
  for (const std::string& one : hashes) all.add(one);
  return all.hex();
}

}  // namespace tilewright
