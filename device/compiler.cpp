#include "device/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "device/compilation.hpp"
#include "device/compiler_log.hpp"
#include "device/kernel_cache.hpp"
#include "device/nvcc.hpp"

namespace tilewright {
namespace {

// Users' code is tried as C++20 first, and then as C++17, which is nvcc's own default.
enum class Compiler { nvrtc, nvcc, nvcc_cxx17 };

bool starts_any(const std::vector<std::string>& options,
                std::initializer_list<std::string_view> spellings) {
  return std::ranges::find_first_of(options, spellings,
                                    [](const std::string& option, std::string_view name) {
                                      return option.starts_with(name);
                                    }) != options.end();
}

bool mentions(const CompileError& error, std::string_view words) {
  return std::string_view(error.what()).find(words) != std::string_view::npos;
}

Cubin compile_with(Compiler compiler, const KernelSource& source, int capability,
                   bool syntax_only = false) {
  Compilation compilation = {source, compiler_options(source, capability), {}, syntax_only};
  std::filesystem::path nvcc;
  if (compiler != Compiler::nvrtc) nvcc = find_nvcc();
  if (compiler == Compiler::nvcc_cxx17)
    std::ranges::replace(compilation.options, std::string("--std=c++20"),
                         std::string("--std=c++17"));
  const KernelCache cache(source, compilation.options, nvcc);
  compilation.source_folder = cache.source_folder();

  std::optional<Cubin> cubin = cache.find();
  if (!cubin) {
    cubin = nvcc.empty() ? run_nvrtc(compilation) : run_nvcc(compilation, nvcc);
    if (!syntax_only) cache.keep(*cubin);
  }
  cache.keep_sources();
  cubin->by_nvcc = !nvcc.empty();
  return *cubin;
}

/// Compiles with one compiler after another, and keeps the error that tells the user most.
class Attempts {
 public:
  Attempts(const KernelSource& source, int capability) : source_(source), capability_(capability) {}

  /// Returns nothing if it fails. `ruled_out` then tells whether to blame the configuration.
  std::optional<Cubin> attempt(Compiler compiler, bool syntax_only = false) {
    ruled_out_ = false;
    try {
      return compile_with(compiler, source_, capability_, syntax_only);
    } catch (const CompileError& error) {
      const std::string_view message = error.what();
      ruled_out_ = rules_out_configuration(message.substr(message.find(": ") + 2));
      (compiler == Compiler::nvrtc ? of_nvrtc_ : of_nvcc_).push_back(error);
    } catch (const InputError& error) {
      if (compiler == Compiler::nvrtc) throw;
      without_nvcc_ = error.what();
    }
    return std::nullopt;
  }

  bool ruled_out() const { return ruled_out_; }
  bool lacks_nvcc() const { return !without_nvcc_.empty(); }

  /// Throws nvcc's error if that is about the code, and otherwise NVRTC's, with why nvcc was of no
  /// help. nvcc's complaint about a `__host__` function also yields to NVRTC's error, because only
  /// NVRTC treats unannotated functions as `__device__`.
  [[noreturn]] void fail() const {
    if (of_nvrtc_.empty()) throw CompileError(of_nvcc_.at(0));
    const CompileError& first = of_nvrtc_[0];
    const bool lacks_header = mentions(first, "open source file");
    if (of_nvcc_.empty() && (!lacks_nvcc() || rules_out_configuration(first.what())))
      throw CompileError(first);
    if (!of_nvcc_.empty() && (mentions(of_nvcc_[0], "): ") || mentions(of_nvcc_[0], "ptxas"))) {
      throw CompileError(mentions(of_nvcc_[0], "__host__ function") && !lacks_header ? first
                                                                                     : of_nvcc_[0]);
    }
    throw CompileError(fmt::format("{}. That is NVRTC's error, and then: {}", first.what(),
                                   lacks_nvcc() ? without_nvcc_ : of_nvcc_[0].what()),
                       first.log());
  }

 private:
  const KernelSource& source_;
  int capability_;
  std::vector<CompileError> of_nvrtc_;
  std::vector<CompileError> of_nvcc_;
  std::string without_nvcc_;  ///< Why nvcc was not found.
  bool ruled_out_ = false;
};

/// The first compiler that accepts the source, or else the first whose error is the fault of the
/// configuration, such as a failed static_assert.
std::optional<Compiler> first_to_accept(Attempts& attempts, const KernelSource& source,
                                        bool syntax_only, std::optional<Cubin>& cubin) {
  std::optional<Compiler> rules_it_out;
  for (const Compiler compiler : {Compiler::nvrtc, Compiler::nvcc, Compiler::nvcc_cxx17}) {
    if (compiler == Compiler::nvcc_cxx17 &&
        (rules_it_out || starts_any(source.options, {"-std", "--std"})))
      break;
    cubin = attempts.attempt(compiler, syntax_only);
    if (cubin) return compiler;
    if (!rules_it_out && attempts.ruled_out()) rules_it_out = compiler;
  }
  return rules_it_out;
}

// Times are comparable only if one compiler made them all. So the default configuration chooses it
// for the whole kernel, and the cache remembers the choice. Another configuration turns to the
// other compiler only if it must, as when an #if brings in a header that NVRTC lacks.
Cubin compile_users(const KernelSource& source, int capability) {
  KernelSource usual = source;
  if (const std::optional<Instance>& instance = source.user.value().default_instance)
    std::tie(usual.name, usual.macros, usual.probe) = *instance;
  const KernelCache cache(usual, compiler_options(usual, capability), {});

  std::optional<Compiler> chosen;
  if (const std::optional<int> known = cache.find_choice()) chosen = static_cast<Compiler>(*known);
  if (!chosen) {
    const bool is_usual = usual == source;
    Attempts attempts(usual, capability);
    std::optional<Cubin> cubin;
    chosen = first_to_accept(attempts, usual, !is_usual, cubin);
    if (chosen && !attempts.lacks_nvcc()) cache.keep_choice(static_cast<int>(*chosen));
    if (is_usual && cubin) return *cubin;
    if (is_usual) attempts.fail();
  }

  const Compiler first = chosen.value_or(Compiler::nvrtc);
  Attempts attempts(source, capability);
  std::optional<Cubin> cubin = attempts.attempt(first);
  if (!cubin && !attempts.ruled_out())
    cubin = attempts.attempt(first == Compiler::nvrtc ? Compiler::nvcc : Compiler::nvrtc);
  if (!cubin) attempts.fail();
  return *cubin;
}

}  // namespace

std::string target_for(int capability, const std::vector<int>& known) {
  for (const int candidate : {capability, capability / 10 * 10}) {
    if (std::ranges::count(known, candidate) > 0) return fmt::format("sm_{}", candidate);
  }
  int latest = 0;
  for (const int candidate : known) {
    if (candidate < capability) latest = std::max(latest, candidate);
  }
  // For a GPU that is too old, the compiler's refusal names it.
  return latest == 0 ? fmt::format("sm_{}", capability) : fmt::format("compute_{}", latest);
}

std::vector<std::string> compiler_options(const KernelSource& source, int capability) {
  std::vector<std::string> options = {"-lineinfo", ptxas_statistics};
  const auto unless_given = [&](std::string usual,
                                std::initializer_list<std::string_view> spellings) {
    if (!starts_any(source.options, spellings)) options.push_back(std::move(usual));
  };
  static const std::vector<int> known = known_architectures();
  unless_given("--gpu-architecture=" + target_for(capability, known),
               {"-arch", "--gpu-architecture"});
  unless_given("--std=c++20", {"-std", "--std"});
  // NVRTC's own cache starts the driver in every compiling process.
  if (nvrtc_version() >= std::pair(12, 9)) options.emplace_back("--no-cache");
  options.insert(options.end(), source.options.begin(), source.options.end());
  for (const auto& [name, value] : source.macros) {
    options.push_back(fmt::format("-D{}={}", name, value));
  }
  return options;
}

Cubin compile(const KernelSource& source, int capability) {
  return source.user ? compile_users(source, capability)
                     : compile_with(Compiler::nvrtc, source, capability);
}

}  // namespace tilewright
