#include "cli/program_winner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace tilewright {
namespace {

using program::Spec;

Spec completed(Spec asked, const Spec& stored, FromEntry taken) {
  if (asked.kernel.empty()) asked.kernel = stored.kernel;
  if (taken == FromEntry::only_kernel) return asked;
  for (std::string Spec::*const field : {&Spec::nvcc_flags, &Spec::build, &Spec::run}) {
    if ((asked.*field).empty()) asked.*field = stored.*field;
  }
  if (asked.arguments.empty()) asked.arguments = stored.arguments;
  if (asked.has_own_build() || stored.has_own_build()) return asked;
  // The program may have been moved or checked out elsewhere since.
  const auto moved = [&, from = stored.path().parent_path(),
                      to = asked.path().parent_path()](const std::filesystem::path& path) {
    return program::normal_path(to, path.lexically_relative(from));
  };
  if (asked.nvcc_flags == stored.nvcc_flags) asked.base = moved(stored.base);
  if (asked.sources.size() == 1)
    std::transform(stored.sources.begin() + 1, stored.sources.end(),
                   std::back_inserter(asked.sources), moved);
  return asked;
}

/// Null unless the entry was tuned for the sources as they are now.
std::shared_ptr<const UserProgram> owner_of(const Entry& entry, const std::optional<Spec>& asked,
                                            FromEntry taken) try {
  if (!is_program(entry)) return nullptr;
  const Spec stored = Spec::from_words(entry.kernel.value().options);
  if (asked && !asked->has_own_build() && asked->path().filename() != entry.problem.op)
    return nullptr;
  Spec spec = asked ? completed(*asked, stored, taken) : stored;
  spec.parameters = {};
  spec.conditions.clear();
  for (const auto& [name, value] : entry.config.values) spec.parameters.values[name] = {value};
  auto program = std::make_shared<const UserProgram>(std::move(spec));
  return program->owns(entry) ? program : nullptr;
} catch (const InputError&) {
  return nullptr;  // Its files or its parameters are gone.
}

std::string described(const Spec& spec) {
  return fmt::format(
      "{}{}{}{}{}", program::shown(spec.path()),
      spec.kernel.empty() ? "" : " --kernel '" + spec.kernel + "'",
      spec.nvcc_flags.empty() ? "" : " --nvcc-flags '" + spec.nvcc_flags + "'",
      spec.run.empty() ? "" : " --build '" + spec.build + "' --run '" + spec.run + "'",
      spec.arguments.empty() ? "" : fmt::format(" -- {}", fmt::join(spec.arguments, " ")));
}

/// Keeps those that pass the test, if any does.
void prefer(std::vector<ProgramWinner>& winners, const auto& test) {
  if (std::ranges::any_of(winners, test)) std::erase_if(winners, std::not_fn(test));
}

}  // namespace

std::optional<ProgramWinner> find_winner(const std::vector<NamedStore>& stores,
                                         const std::optional<Spec>& asked, FromEntry taken) {
  for (const NamedStore& store : stores) {
    std::vector<ProgramWinner> winners;
    for (const Entry& entry : store.store.entries) {
      if (auto program = owner_of(entry, asked, taken))
        winners.push_back({std::move(program), entry, &store});
    }
    if (winners.empty()) continue;
    prefer(winners, [](const ProgramWinner& one) { return !one.entry.config.values.empty(); });
    prefer(winners, [&](const ProgramWinner& one) {
      return asked && described(one.program->spec()) == described(*asked);
    });
    std::set<std::string> ways;
    for (const ProgramWinner& one : winners) ways.insert(described(one.program->spec()));
    if (ways.size() > 1) {
      throw InputError(fmt::format("{} has winners for several tunings, so name one of them: {}",
                                   store.origin, fmt::join(ways, "; ")));
    }
    return std::ranges::min(winners, {},
                            [](const ProgramWinner& one) { return one.entry.timing.median_ms; });
  }
  return std::nullopt;
}

}  // namespace tilewright
