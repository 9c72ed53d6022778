#pragma once

#include <string>

#include "cli/problem_flags.hpp"
#include "tuner/search/search.hpp"

namespace tilewright {

/// `tune --replay`: runs the search on recorded times, once for each of `repeats` successive seeds.
void replay(const std::string& path, const ProblemFlags& problem, SearchOptions search,
            std::int64_t repeats, std::optional<int> compilers, bool as_json);

}  // namespace tilewright
