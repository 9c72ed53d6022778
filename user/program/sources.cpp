#include "user/program/sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/compiler.hpp"
#include "io/files.hpp"
#include "io/hash.hpp"
#include "io/quantities.hpp"
#include "user/program/lexer.hpp"
#include "user/program/nvcc_flags.hpp"

namespace tilewright::program {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_source_bytes = 64 * mib;

bool is_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, path.extension().native()) > 0;
}

std::string read_source(const fs::path& path) {
  if (is_file(path) && fs::file_size(path) > most_source_bytes) {
    throw InputError(fmt::format("{} is over the limit of {} for a source file", path.string(),
                                 format_bytes(most_source_bytes)));
  }
  return read_file(path);
}

std::string_view unquoted(std::string_view token) {
  return token.size() < 2 ? "" : token.substr(1, token.size() - 2);
}

std::vector<std::string> string_literals(const SourceTexts& texts) {
  std::vector<std::string> literals;
  for (const auto& [path, text] : texts) {
    LexedSource lexed = lex(text);
    for (const TokenList& line : lexed.directives) {
      if (line[0] == "define") lexed.code.insert(lexed.code.end(), line.begin(), line.end());
    }
    for (const std::string_view token : lexed.code) {
      if (token.starts_with('"')) literals.emplace_back(unquoted(token));
    }
  }
  return literals;
}

/// Adds what could be names of files or macros. "-DTILE=4" gives TILE too.
void add_words(std::string_view text, std::set<std::string, std::less<>>& words) {
  constexpr std::string_view separators = " \t\r\n/=,:;'\"`()<>[]{}|&$@";
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.size(), text.find_first_of(separators, start));
    const std::string_view word = text.substr(start, end - start);
    if (!word.empty()) words.emplace(word.substr(word.starts_with("-D") ? 2 : 0));
  }
}

void add_stamp(const fs::path& path, Hash& stamp) {
  std::error_code missing;
  if (!is_file(path)) return;
  stamp.add(fmt::format("{} {} {}", path.filename().string(), fs::file_size(path, missing),
                        fs::last_write_time(path, missing).time_since_epoch().count()));
}

// Conditions are not evaluated, so this finds every header that any configuration could include.
void add_with_headers(const fs::path& path, Sources& sources) {
  if (sources.texts.contains(path)) return;
  const std::string& text = sources.texts[path] = read_source(path);
  for (const TokenList& line : lex(text).directives) {
    // A macro may name a header, for `#include MACRO`.
    const bool names_header = line[0] == "define" && line.size() == 3 && line[2].starts_with('"') &&
                              is_source_name(unquoted(line[2]));
    if (!names_header && (line[0] != "include" || line.size() != 2 || is_identifier(line[1])))
      continue;
    const fs::path name = unquoted(line.back());
    std::vector<fs::path> folders = sources.include_folders;
    if (line.back().starts_with('"')) folders.insert(folders.begin(), path.parent_path());
    const auto folder = std::ranges::find_if(
        folders, [&](const fs::path& one) { return is_file(normal_path(one, name)); });
    if (folder == folders.end()) continue;
    const fs::path header = normal_path(*folder, name);
    if (name.is_absolute() || sources.immovable.contains(path)) sources.immovable.insert(header);
    add_with_headers(header, sources);
  }
}

/// Takes an argument or a string literal, which may or may not be a path.
void add_input(const fs::path& name, bool may_be_folder, const Spec& spec, FileTree& inputs) {
  if (name.empty() || name.is_absolute() || is_within(spec.base, normal_path(spec.base, name)))
    return;
  std::error_code missing;
  // NVIDIA's samples look for their files in data/ too.
  for (const fs::path& path :
       {normal_path(spec.base, name), normal_path(spec.base, "data" / name)}) {
    const bool is_folder = fs::is_directory(path, missing) && !is_within(spec.base, path);
    if (is_file(path) || (is_folder && may_be_folder)) return inputs.add(path);
  }
  // It may be a file that is still to be written, or a pattern such as "frames/%d.pgm".
  if (name.has_parent_path() && name != name.parent_path())
    add_input(name.parent_path(), true, spec, inputs);
}

void read_for_nvcc(const Spec& spec, Sources& sources, Hash& stamp) {
  const std::vector<std::string> flags = split_words(spec.nvcc_flags);
  std::error_code missing;
  for (const std::string& name : option_values(flags, {"-I", "--include-path"})) {
    const fs::path folder = normal_path(spec.base, name);
    const bool is_systems =
        is_within(folder, "/usr/include") ||
        is_within(fs::weakly_canonical(folder, missing), fs::weakly_canonical(toolkit_headers()));
    if (!is_systems) sources.include_folders.push_back(folder);
  }
  std::vector<fs::path> named = spec.sources;
  for (const std::string& flag : flags) {
    if (is_file(spec.base / flag)) named.push_back(normal_path(spec.base, flag));
  }
  for (const std::string& folder : option_values(flags, {"-L", "--library-path"})) {
    for (const std::string& library : option_values(flags, {"-l"}))
      add_stamp(spec.base / folder / ("lib" + library + ".a"), stamp);
  }
  for (const fs::path& path : named) {
    if (is_source_name(path)) add_with_headers(path, sources);
    if (!is_source_name(path)) add_stamp(path, stamp);
  }
  add_words(spec.nvcc_flags, sources.build_words);

  for (const std::string& argument : spec.arguments) {
    const std::size_t value = argument.starts_with('-') ? argument.find('=') + 1 : 0;
    add_input(argument.substr(value), true, spec, sources.others);
  }
  for (const std::string& literal : string_literals(sources.texts))
    add_input(literal, false, spec, sources.others);
  for (const auto& [path, item] : sources.others.items()) add_stamp(path, stamp);
}

bool is_makefile(const fs::path& path) {
  static const std::set<fs::path> names = {"Makefile",       "makefile",    "GNUmakefile",
                                           "CMakeLists.txt", "meson.build", "build.ninja"};
  return names.contains(path.filename()) || has_extension(path, {".mk", ".cmake"});
}

// A folder also holds logs and results, which must not make its builds and measurements stale. So a
// file that is no source counts only if a build could link it, or something names it.
void read_folder(const Spec& spec, Sources& sources, Hash& hash, Hash& stamp) {
  if (is_file(spec.folder / "CMakeCache.txt")) {
    throw InputError(fmt::format(
        "CMake was configured in {} itself, so a copy would still build the originals: name the "
        "folder of the sources, without a CMakeCache.txt, and let --build configure it",
        spec.folder.string()));
  }
  sources.others.add(spec.folder);
  add_words(spec.build + ' ' + spec.run, sources.build_words);
  std::vector<fs::path> rest;
  for (const auto& [path, item] : sources.others.items()) {
    if (item.kind != TreeItem::Kind::file) continue;
    if (is_source_name(path)) {
      sources.texts[path] = read_source(path);
    } else if (is_makefile(path)) {
      const std::string text = read_source(path);
      hash.add(text);
      add_words(text, sources.build_words);
    } else {
      rest.push_back(path);
    }
  }
  for (const fs::path& path : rest) {
    if (has_extension(path, {".sh", ".py"}) &&
        sources.build_words.contains(path.filename().native()))
      add_words(read_source(path), sources.build_words);
  }
  std::set<std::string, std::less<>> names = sources.build_words;
  for (const std::string& text : string_literals(sources.texts)) add_words(text, names);
  for (const std::string& text : spec.arguments) add_words(text, names);
  for (const auto& [path, text] : sources.texts) {
    for (const TokenList& line : lex(text).directives) add_words(line.back(), names);
  }
  for (const fs::path& path : rest) {
    if (names.contains(path.filename().native()) ||
        has_extension(path, {".a", ".so", ".ptx", ".cubin", ".in", ".f90", ".cuf", ".py"}))
      add_stamp(path, stamp);
  }
}

}  // namespace

Sources read_sources(const Spec& spec) {
  Sources sources;
  Hash hash;
  Hash stamp;
  if (spec.has_own_build()) {
    read_folder(spec, sources, hash, stamp);
  } else {
    read_for_nvcc(spec, sources, stamp);
  }
  const fs::path root = spec.has_own_build() ? spec.folder : spec.path().parent_path();
  for (const fs::path& path : spec.sources) hash.add(path.lexically_relative(root).native());
  for (const auto& [path, text] : sources.texts) hash.add(path.filename().native()).add(text);
  sources.hash = hash.hex();
  sources.stamp = spec.stamp.empty() ? stamp.hex() : spec.stamp;
  return sources;
}

bool is_source_name(const fs::path& path) {
  return has_extension(path, {".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp",
                              ".hxx", ".inc", ".inl", ".ipp", ".tpp"});
}

fs::path normal_path(const fs::path& base, const fs::path& path) {
  const fs::path whole = (base / path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

}  // namespace tilewright::program
