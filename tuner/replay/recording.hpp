// Evaluations that were recorded earlier, by us or by another tuner.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tuner/journal.hpp"

namespace tilewright {

/// By problem, the latest evaluation of each configuration. A file that names no problem has one,
/// with an empty name.
using Recordings = std::map<std::string, std::vector<Evaluation>>;

/// T4 results, KTT's JSON, a Kernel Tuner cache or our journal, gzipped or not. A journal's damaged
/// lines are passed over, so it may give nothing. Throws InputError.
Recordings read_recordings(const std::filesystem::path& path);

/// The search evaluations in a journal, except those of an earlier source, toolchain or cache
/// state.
Recordings recordings_of(std::vector<JournalLine> lines);

/// Writes the T4 results format, 1.0.0, with two extra keys: `problem`, and a failure's `reason`.
std::string to_t4(const Recordings& recordings);

}  // namespace tilewright
