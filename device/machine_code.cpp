#include "device/machine_code.hpp"

#include <elf.h>

#include <algorithm>
#include <set>

namespace tilewright {
namespace {

struct Section {
  std::string_view name;
  std::size_t bytes;
  std::string_view contents;  ///< Empty for one that only reserves memory.
};

template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(T), offset);
  return value;
}

std::vector<Section> sections_of(const Cubin& cubin) {
  if (is_ptx(cubin)) return {};
  const std::string_view elf = cubin.code;
  const auto header = read_at<Elf64_Ehdr>(elf, 0);
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(elf, header.e_shoff + index * header.e_shentsize);
  };
  std::vector<Section> sections;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr own = section(index);
    const std::string_view names = elf.substr(section(header.e_shstrndx).sh_offset + own.sh_name);
    sections.push_back({names.substr(0, names.find('\0')), own.sh_size,
                        own.sh_type == SHT_NOBITS ? "" : elf.substr(own.sh_offset, own.sh_size)});
  }
  return sections;
}

}  // namespace

bool is_ptx(const Cubin& cubin) { return !cubin.code.starts_with(ELFMAG); }

void add_machine_code(Hash& hash, const Cubin& cubin) {
  std::multiset<std::string> parts;
  for (const auto& [name, bytes, contents] : sections_of(cubin)) {
    if (name.starts_with(".nv.shared.")) {
      parts.insert(std::to_string(bytes));
    } else if (name.starts_with(".text.") ||
               (name.starts_with(".nv.constant") && !name.starts_with(".nv.constant0"))) {
      parts.emplace(contents);  // Bank 0 is only the room for the kernel's arguments.
    }
  }
  for (const std::string& part : parts) hash.add(part);
  hash.add(std::to_string(cubin.registers));
}

std::string behaviour_hash(const Cubin& cubin) {
  Hash hash;
  hash.add(cubin.symbol).add(cubin.probe);
  if (is_ptx(cubin)) return hash.add(cubin.code).hex();
  for (const auto& [name, bytes, contents] : sections_of(cubin)) {
    // These hold the line table, and the compiler's options with the parameters among them.
    if (name.find("debug") != std::string_view::npos || name.starts_with(".note")) continue;
    hash.add(name).add(std::to_string(bytes)).add(contents);
  }
  return hash.hex();
}

std::int64_t static_shared_bytes(const Cubin& cubin) {
  const std::vector<Section> sections = sections_of(cubin);
  const auto own = std::ranges::find(sections, ".nv.shared." + cubin.symbol, &Section::name);
  if (own == sections.end()) return 0;
  // From sm_90 on, the section begins with the 1 KiB that CUDA reserves in every block.
  const bool reserves = std::ranges::count(sections, ".nv.shared.reserved.0", &Section::name) > 0;
  return std::max<std::int64_t>(0, static_cast<std::int64_t>(own->bytes) - (reserves ? 1024 : 0));
}

}  // namespace tilewright
