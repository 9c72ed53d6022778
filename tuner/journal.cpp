#include "tuner/journal.hpp"

#include "device/compiler.hpp"
#include "io/files.hpp"
#include "io/hash.hpp"
#include "tuner/json.hpp"

namespace tilewright {

constexpr int journal_version = 1;
constexpr const char* timing_mode = "cold-cache";

std::string journal_key(const Operation& operation, const Problem& problem, const Config& config,
                        const DeviceInfo& device) {
  Hash hash;
  hash.add(device.name).add(device.toolchain()).add(timing_mode);
  hash.add(to_string(problem)).add(to_string(config)).add(operation.source_hash(config));
  hash.add(operation.inputs_hash());
  if (const std::optional<KernelSource> kernel = operation.kernel(problem, config)) {
    for (const std::string& option : compiler_options(*kernel, device.capability)) hash.add(option);
  }
  return hash.hex();
}

Journal::Journal(const std::filesystem::path& folder) : path_(folder / "journal.jsonl") {
  std::error_code unreachable;  // The first append reports it.
  if (!std::filesystem::exists(path_, unreachable)) return;
  for (const std::string& line : split(read_file(path_), '\n')) {
    try {
      const Json json = Json::parse(line);
      if (json.at("version") != journal_version) continue;
      evaluations_.insert_or_assign(json.at("key"), json.get<Evaluation>());
    } catch (const std::exception&) {
      // What the line held is measured again.
    }
  }
}

const Evaluation* Journal::find(const std::string& key) const {
  const auto found = evaluations_.find(key);
  return found == evaluations_.end() ? nullptr : &found->second;
}

void Journal::append(const std::string& key, const Problem& problem, const Evaluation& evaluation) {
  Json json = {{"version", journal_version}, {"key", key}, {"timing", timing_mode}};
  to_json(json, problem);
  to_json(json, evaluation);
  append_line(path_, one_line(json));
  evaluations_.insert_or_assign(key, evaluation);
}

}  // namespace tilewright
