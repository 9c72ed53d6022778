#include "device/compilation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/files.hpp"
#include "io/hash.hpp"

namespace tilewright {

// Nsight shows source lines from files, so the line table points at the copies in the cache. PTX
// cannot spell a path with a quote or an accent in it, and then only the file's name is given.
std::string Compilation::located(const std::string& name) const {
  const bool spellable = std::ranges::all_of(source_folder.string(), [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  });
  return fmt::format("#line 1 \"{}\"\n{}", spellable ? (source_folder / name).string() : name,
                     source.files.at(name));
}

// One system header may include another, and only the outermost must restore the macros.
std::string Compilation::hiding_parameters(const std::string& text) const {
  return fmt::format(
      "#ifdef TILEWRIGHT_HIDING\n{0}\n#else\n#define TILEWRIGHT_HIDING\n{1}{0}\n{2}"
      "#undef TILEWRIGHT_HIDING\n#endif\n",
      text, source.user.value().hide_macros, source.user.value().restore_macros);
}

void require_unchanged_headers(const KernelSource& source) {
  for (const auto& [path, hash] : source.headers) {
    std::error_code missing;
    if (!std::filesystem::exists(path, missing) || Hash().add(read_file(path)).hex() != hash)
      throw SourceChanged(path + " was changed during the run");
  }
}

}  // namespace tilewright
