#include "tuner/journal.hpp"

#include <set>

#include "device/compiler.hpp"
#include "io/files.hpp"
#include "io/hash.hpp"
#include "tuner/evaluation_json.hpp"

namespace tilewright {

constexpr int journal_version = 1;

std::string journal_key(const Operation& operation, const Problem& problem, const Config& config,
                        const DeviceInfo& device, Cache cache) {
  Hash hash;
  hash.add(device.name).add(device.toolchain()).add(to_string(cache));
  hash.add(to_string(problem)).add(to_string(config)).add(operation.source_hash(config));
  hash.add(operation.inputs_hash());
  if (const std::optional<std::string> launches = operation.dry_run(problem, config).launches)
    hash.add(*launches);
  const bool gathers =
      config.values.contains("gather") && problem.streamed() && config["gather"] == 1;
  if (device.is_gpu() && (problem.data == Place::pageable || gathers))
    hash.add(std::to_string(host_threads()));  // These threads stage the data.
  if (const std::optional<KernelSource> kernel = operation.kernel(problem, config)) {
    for (const std::string& option : compiler_options(*kernel, device.capability)) hash.add(option);
  }
  return hash.hex();
}

std::vector<JournalLine> parse_journal(std::string_view text) {
  std::vector<JournalLine> lines;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.size(), text.find('\n', start));
    std::string_view line = text.substr(start, end - start);
    if (line.find("\"key\"") == std::string_view::npos) continue;
    // A crash may leave zeros, or half a line, in front of a whole one.
    if (const std::size_t whole = line.rfind(R"({"version":)"); whole != std::string_view::npos)
      line.remove_prefix(whole);
    try {
      const Json json = parse_shallow(line);
      if (json.at("version") != journal_version || !json.at("status").is_string()) continue;
      lines.push_back({json.at("key"), json, json,
                       parse_cache(json.at("timing").get<std::string>()),
                       json.value("final", false), json.at("source_hash"), json.at("toolchain")});
      if (json.contains("rank")) lines.back().rank = json["rank"].get<int>();
      lines.back().checker = json.value("checker", 1);
      if (json.contains("history")) lines.back().history = json["history"].get<History>();
    } catch (const std::exception&) {
      // What the line held is measured again.
    }
  }
  return lines;
}

Journal::Journal(const std::filesystem::path& folder) : path_(folder / "journal.jsonl") {
  std::error_code unreachable;  // The first append reports it.
  if (!std::filesystem::exists(path_, unreachable)) return;
  for (JournalLine& line : parse_journal(read_file(path_))) remember(std::move(line));
  old_lines_ = lines_.size();
}

void Journal::remember(JournalLine line) {
  latest_[line.key] = lines_.size();
  lines_.push_back(std::move(line));
}

const Evaluation* Journal::find(const std::string& key) const {
  const auto found = latest_.find(key);
  if (found == latest_.end()) return nullptr;
  const JournalLine& line = lines_[found->second];
  const bool outdated =
      line.evaluation.status == Status::incorrect && line.checker != checker_version;
  return outdated ? nullptr : &line.evaluation;
}

bool Journal::is_new(const std::string& key) const {
  return latest_.contains(key) && latest_.at(key) >= old_lines_;
}

std::vector<const JournalLine*> Journal::searched(const Problem& problem) const {
  std::vector<const JournalLine*> found;
  for (const auto& [key, position] : latest_) {
    const JournalLine& line = lines_[position];
    if (line.of_search() && line.problem == problem) found.push_back(&line);
  }
  return found;
}

std::vector<Shape> Journal::rejected_at(const Config& config,
                                        const std::string& source_hash) const {
  std::set<Shape> sizes;
  for (const JournalLine& line : lines_) {
    if (!line.of_search() || line.source_hash != source_hash || line.evaluation.config != config)
      continue;
    if (line.evaluation.ok()) sizes.erase(line.problem.shape);
    if (line.evaluation.rejected()) sizes.insert(line.problem.shape);
  }
  return {sizes.begin(), sizes.end()};
}

void Journal::append(const JournalLine& line) {
  remember(line);
  if (path_.empty()) return;
  Json json = {{"version", journal_version}, {"key", line.key}, {"timing", to_string(line.cache)}};
  if (line.of_final) json["final"] = true;
  to_json(json, line.problem);
  to_json(json, line.evaluation);
  json.update({{"source_hash", line.source_hash}, {"toolchain", line.toolchain}});
  if (line.rank) json["rank"] = *line.rank;
  json["checker"] = line.checker;
  if (line.history) json["history"] = *line.history;
  append_line(path_, one_line(json));
}

}  // namespace tilewright
