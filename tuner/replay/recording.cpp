#include "tuner/replay/recording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/gzip.hpp"
#include "tilewright/error.hpp"
#include "tuner/evaluation_json.hpp"
#include "tuner/journal.hpp"
#include "tuner/replay/recording_formats.hpp"

namespace tilewright {
namespace {

constexpr std::size_t largest_file = gib;

/// Replaces NaN and Infinity, which Python writes although JSON forbids them, with null.
std::string without_non_finite(std::string text) {
  for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = 1; (at = text.find(word, at)) != std::string::npos; at += word.size()) {
      const std::size_t before = text.find_last_not_of(" \t\r\n", at - 1);
      if (before == std::string::npos ||
          std::string_view(":,[").find(text[before]) == std::string_view::npos)
        continue;
      result.append(text, done, at - done).append("null");
      done = at + word.size();
    }
    if (done > 0) text = result.append(text, done);
  }
  return text;
}

/// Kernel Tuner adds a line for each entry, and closes the braces only when its run ends.
Foreign parse_maybe_unfinished(const std::string& text) {
  if (Foreign whole = Foreign::parse(text, nullptr, false); !whole.is_discarded()) return whole;
  for (const std::size_t end : {text.size(), text.rfind('\n')}) {
    std::string closed = text.substr(0, end);
    closed.resize(closed.find_last_not_of(", \t\r\n") + 1);
    if (Foreign cache = Foreign::parse(closed + "}}", nullptr, false); cache.contains("cache"))
      return cache;
  }
  return Foreign::parse(text);
}

void keep_the_latest(std::vector<Evaluation>& evaluations) {
  std::map<Config, std::size_t> places;
  std::vector<Evaluation> kept;
  for (Evaluation& evaluation : evaluations) {
    const auto [place, is_new] = places.try_emplace(evaluation.config, kept.size());
    (is_new ? kept.emplace_back() : kept[place->second]) = std::move(evaluation);
  }
  evaluations = std::move(kept);
}

Recordings latest_of(Recordings recordings) {
  for (auto& [problem, evaluations] : recordings) keep_the_latest(evaluations);
  return recordings;
}

Recordings foreign_recordings(const std::string& text, const std::string& name) {
  constexpr const char* formats =
      "give T4 results, KTT's JSON, a Kernel Tuner cache or a journal.jsonl";
  if (text.starts_with("<?xml")) throw InputError(fmt::format("{} is XML: {}", name, formats));
  Recordings recordings;
  try {
    recordings = recordings_in(parse_maybe_unfinished(without_non_finite(text)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is damaged: {}", name, plain_message(error)));
  }
  if (recordings.empty())
    throw InputError(fmt::format("{} holds no evaluations: {}", name, formats));
  return recordings;
}

}  // namespace

// A journal keeps what was measured with other sources, toolchains and states of the cache. Those
// times cannot be compared with the latest, and are left out.
Recordings recordings_of(std::vector<JournalLine> lines) {
  std::erase_if(lines, [](const JournalLine& line) { return !line.of_search(); });
  std::map<std::string, const JournalLine*> latest;
  std::map<std::pair<std::string, std::string>, std::string> latest_sources;
  for (const JournalLine& line : lines) {
    const std::string problem = to_string(line.problem);
    latest[problem] = &line;
    latest_sources[{problem, line.evaluation.config.variant}] = line.source_hash;
  }
  Recordings recordings;
  for (const JournalLine& line : lines) {
    const std::string problem = to_string(line.problem);
    if (line.toolchain == latest[problem]->toolchain && line.cache == latest[problem]->cache &&
        line.source_hash == latest_sources[{problem, line.evaluation.config.variant}])
      recordings[problem].push_back(line.evaluation);
  }
  return latest_of(std::move(recordings));
}

Recordings read_recordings(const std::filesystem::path& path) {
  const std::string text = read_unpacked(path, largest_file);
  std::vector<JournalLine> lines = parse_journal(text);
  const bool is_journal = !lines.empty() || path.filename() == "journal.jsonl";
  return is_journal ? recordings_of(std::move(lines)) : latest_of(foreign_recordings(text, path));
}

}  // namespace tilewright
