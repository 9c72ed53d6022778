#include <fmt/format.h>

#include "cli/export/export.hpp"
#include "cli/program_winner.hpp"

namespace tilewright {

Patch to_patch(const NamedStore& results, const std::optional<program::Spec>& asked) {
  const std::vector<NamedStore> stores = {results};
  const std::optional<ProgramWinner> winner = find_winner(stores, asked, FromEntry::all_flags);
  if (!winner || winner->entry.config.values.empty()) {
    throw InputError(
        fmt::format("{} has no winner for {}, with the sources as they are now: "
                    "run `tilewright tune` with --set first",
                    results.origin, asked ? program::shown(asked->path()) : "any program"));
  }
  const Entry& entry = winner->entry;
  Patch patch = {winner->program->patch(entry.config), winner->program->source_files()};
  if (patch.text.empty()) {
    patch.note = "The winner has the values that the sources have already, so the patch is empty.";
  } else if (entry.ceiling.time_ms > 0 && entry.timing.low_ms > entry.ceiling.time_ms) {
    patch.note = fmt::format("The winner takes {}, and the program as it stands only {}.",
                             format_milliseconds(entry.timing.median_ms),
                             format_milliseconds(entry.ceiling.time_ms));
  }
  return patch;
}

}  // namespace tilewright
