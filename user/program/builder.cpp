#include "user/program/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>

#include "device/compiler.hpp"
#include "device/nvcc.hpp"
#include "io/environment.hpp"
#include "io/files.hpp"
#include "io/hash.hpp"
#include "io/quantities.hpp"
#include "user/program/build_cache.hpp"
#include "user/program/guarded_command.hpp"
#include "user/program/nvcc_flags.hpp"

namespace tilewright::program {
namespace {

namespace fs = std::filesystem;

constexpr std::array compiler_variables = {
    "CC",        "CXX",       "CFLAGS",     "CXXFLAGS",          "CPPFLAGS",
    "LDFLAGS",   "CPATH",     "CUDACXX",    "CUDAHOSTCXX",       "CUDAFLAGS",
    "CUDAARCHS", "NVCCFLAGS", "NVCC_CCBIN", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS"};

/// The files beside the sources get this date, and the sources today's. So `make` rebuilds all that
/// depends on a source, even if the user's folder has objects and its rules forget the headers.
fs::file_time_type long_ago() {
  constexpr std::chrono::seconds until_2001(1'000'000'000);
  return std::chrono::file_clock::from_sys(std::chrono::sys_seconds(until_2001));
}

bool is_untouched(const fs::directory_entry& entry) {
  return !entry.is_symlink() && entry.is_regular_file() && entry.last_write_time() == long_ago();
}

std::string without(std::string text, const std::string& part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;)
    text.erase(at, part.size());
  return text;
}

bool names_folder(const std::string& command, const fs::path& folder) {
  const std::string padded = command + ' ';
  return std::ranges::any_of(std::string_view("/ '\";&)"), [&](char next) {
    return padded.find(folder.string() + next) != std::string::npos;
  });
}

/// Empty if there is no nvcc, which a build command of the user's may not need.
std::string nvcc_version() try {
  static const std::string version = run_command({find_nvcc(), "--version"}).output;
  return version;
} catch (const InputError&) {
  return "";
}

}  // namespace

Builder::Builder(const Spec& spec, const Sources& sources)
    : spec_(spec), sources_(sources), flags_(split_words(spec.nvcc_flags)) {
  if (has_option(flags_, {"-o", "--output-file", "-c", "--compile", "-keep", "--keep", "-run"})) {
    throw InputError(
        "Tilewright names and runs the program itself: leave -o, -c, -keep and -run out of "
        "--nvcc-flags");
  }
  if (spec.has_own_build() && (names_folder(spec.build, spec.folder) ||
                               names_folder(spec.run.substr(0, spec.run.find(' ')), spec.folder))) {
    throw InputError(
        fmt::format("--build and --run start in a private copy of {}, and its absolute path would "
                    "lead them back to the original: use relative paths",
                    spec.folder.string()));
  }
}

std::string Builder::settings_hash() const {
  Hash hash;
  hash.add(sources_.hash).add(sources_.stamp).add(spec_.nvcc_flags).add(spec_.build);
  for (const char* name : compiler_variables) hash.add(environment_variable(name));
  return hash.hex();
}

std::string Builder::id(const Edits& edits) const {
  Hash hash;
  hash.add(settings_hash()).add(spec_.path().native()).add(spec_.base.native());
  for (const auto& [path, list] : edits) {
    for (const Edit& edit : list)
      hash.add(path.native()).add(std::to_string(edit.begin)).add(edit.text);
  }
  return hash.hex();
}

fs::path Builder::build(const Edits& edits, int capability) const {
  return cached_build(
      Hash().add(id(edits)).add(std::to_string(capability)).add(nvcc_version()).hex(),
      [&](const fs::path& folder) { make(edits, capability, folder); });
}

// Sources for nvcc may lie anywhere, and include each other through "..". So their copies keep
// their whole paths.
fs::path Builder::copy_of(const fs::path& path, const fs::path& build) const {
  return spec_.has_own_build() ? normal_path(build / "tree", path.lexically_relative(spec_.folder))
                               : mirrored(build / "tree", path);
}

void Builder::copy_sources(const Edits& edits, const fs::path& build) const {
  for (const auto& [path, text] : sources_.texts) {
    const auto own = edits.find(path);
    write_private_file(copy_of(path, build), own == edits.end() ? text : edited(text, own->second));
  }
  for (const fs::path& folder : sources_.include_folders) create_folder(copy_of(folder, build));
  if (!spec_.has_own_build()) return;
  for (const auto& [path, item] : sources_.others.items()) {
    if (sources_.texts.contains(path)) continue;
    copy_item(path, item, copy_of(path, build));
    std::error_code gone;
    if (item.kind == TreeItem::Kind::file)
      fs::last_write_time(copy_of(path, build), long_ago(), gone);
  }
}

std::vector<std::string> Builder::nvcc_command(const fs::path& build, int capability) const {
  std::vector<std::string> words = {find_nvcc(), "-o", build / spec_.path().stem().concat(".out"),
                                    "--resource-usage"};
  if (!has_option(flags_, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}))
    words.push_back(fmt::format("-arch=sm_{}", capability));
  if (option_values(flags_, {"-O", "--optimize"}).empty()) words.emplace_back("-O3");
  for (const fs::path& folder : sources_.include_folders)
    words.push_back("-I" + copy_of(folder, build).string());
  const auto add = [&](const std::string& word) {
    const fs::path path = normal_path(spec_.base, word);
    words.push_back(sources_.texts.contains(path) ? copy_of(path, build).string() : word);
  };
  std::ranges::for_each(spec_.sources, add);
  std::ranges::for_each(flags_, add);
  return words;
}

void Builder::make(const Edits& edits, int capability, const fs::path& build) const {
  copy_sources(edits, build);
  create_folder(build / "tmp");
  // nvcc starts in the user's folder, where relative paths to libraries hold. It writes nothing
  // there.
  const bool own = spec_.has_own_build();
  const CommandResult result =
      run_guarded(own ? std::vector<std::string>{"/bin/sh", "-c", spec_.build}
                      : nvcc_command(build, capability),
                  {.folder = own ? build / "tree" : spec_.base,
                   .environment = {{"TMPDIR", build / "tmp"}},
                   .max_output_bytes = 16 * mib},
                  build);
  if (result.signal == SIGKILL)
    throw OutOfMemory("the build was killed, perhaps for lack of memory");
  std::string log = result.output;
  if (!own) log = without(log, copy_of(spec_.base, build).string() + '/');
  log = without(log, (build / "tree").string() + (own ? "/" : ""));
  if (!result.succeeded()) {
    const std::string line = telling_line(log);
    throw CompileError(line.empty() ? "the build " + result.ending() : line);
  }
  write_private_file(build / "log", log);
  fs::remove_all(build / "tmp");
  // Each run takes the data from the user's folder anew, so the cache need not hold it.
  std::vector<fs::path> data;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(build / "tree")) {
    if (is_untouched(entry) && entry.file_size() > mib) data.push_back(entry);
  }
  for (const fs::path& path : data) {
    if (path.filename().string().find(".so") == std::string::npos)
      fs::remove(path);  // An RPATH may lead here.
  }
}

Invocation Builder::working_copy(const fs::path& build, const fs::path& scratch) const {
  Invocation invocation = {{build / spec_.path().stem().concat(".out")},
                           copy_of(spec_.base, scratch)};
  if (spec_.has_own_build()) {
    // "$@" makes each of the arguments one word, whatever it holds.
    invocation = {{"/bin/sh", "-c", spec_.run + (spec_.arguments.empty() ? "" : " \"$@\""), "sh"},
                  scratch / "tree"};
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(build / "tree")) {
      if (is_untouched(entry)) continue;
      const fs::path copy = scratch / entry.path().lexically_relative(build);
      const TreeItem::Kind kind = entry.is_symlink()     ? TreeItem::Kind::link
                                  : entry.is_directory() ? TreeItem::Kind::folder
                                                         : TreeItem::Kind::file;
      copy_item(entry, {kind, entry.is_symlink() ? fs::read_symlink(entry) : ""}, copy);
      // The dates are kept, so that `make run` finds nothing to build.
      if (kind == TreeItem::Kind::file) fs::last_write_time(copy, entry.last_write_time());
    }
  }
  for (const auto& [path, item] : sources_.others.items()) {
    const fs::path copy = copy_of(path, scratch);
    std::error_code gone;
    if (fs::exists(copy, gone)) continue;
    copy_item(path, item, copy);
    if (item.kind == TreeItem::Kind::file) fs::last_write_time(copy, long_ago(), gone);
  }
  create_folder(invocation.folder);
  invocation.words.insert(invocation.words.end(), spec_.arguments.begin(), spec_.arguments.end());
  return invocation;
}

std::string build_log(const fs::path& build) { return read_file(build / "log"); }

}  // namespace tilewright::program
