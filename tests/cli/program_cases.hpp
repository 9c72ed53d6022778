#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace tilewright::test {

inline const std::filesystem::path cases = TILEWRIGHT_SOURCE_DIR "/tests/cases/programs";

/// The status and reason with which that value of V ended, or "ok".
inline std::string verdict(const nlohmann::json& result, int value) {
  for (const nlohmann::json& one : result["problems"][0]["failures"]) {
    if (one["config"]["V"] == value)
      return one["status"].get<std::string>() + ": " + one["reason"].get<std::string>();
  }
  return "ok";
}

}  // namespace tilewright::test
