#include "device/kernel_source.hpp"

#include <string_view>

#include "io/hash.hpp"

namespace tilewright {
namespace {

void collect(const std::string& file, const SourceFiles& library, SourceFiles& found) {
  const auto member = library.find(file);
  if (member == library.end() || !found.insert(*member).second) return;
  constexpr std::string_view directive = "#include \"";
  const std::string& text = member->second;
  for (std::size_t at = 0; (at = text.find(directive, at)) != std::string::npos;) {
    at += directive.size();
    collect(text.substr(at, text.find('"', at) - at), library, found);
  }
}

}  // namespace

SourceFiles with_includes(const std::string& file, const SourceFiles& library) {
  SourceFiles found;
  collect(file, library, found);
  return found;
}

std::string source_hash(const SourceFiles& files) {
  Hash hash;
  for (const auto& [name, text] : files) hash.add(name).add(text);
  return hash.hex();
}

}  // namespace tilewright
