#include "cli/replay.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "cli/table.hpp"
#include "tilewright/error.hpp"
#include "tuner/evaluation_json.hpp"
#include "tuner/replay/recording.hpp"
#include "tuner/replay/replay.hpp"
#include "tuner/replay/simulation.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {
namespace {

/// Picks the problem that the flags name, since a journal or a KTT file may record several.
const std::vector<Evaluation>& choose(const Recordings& recordings, const ProblemFlags& flags) {
  if (recordings.size() == 1 && (!flags.op || recordings.contains("")))
    return recordings.begin()->second;
  if (flags.op && recordings.contains(*flags.op)) return recordings.at(*flags.op);
  // The journal's own name for a user's code is enough, if that has one problem.
  const auto is_named = [&](const auto& one) {
    return flags.op && one.first.starts_with(*flags.op + "/user/");
  };
  if (std::ranges::count_if(recordings, is_named) == 1)
    return std::ranges::find_if(recordings, is_named)->second;
  if (flags.op) {
    const auto found = recordings.find(to_string(flags.only_problem(describe_device(any_device))));
    if (found != recordings.end()) return found->second;
  }
  std::vector<std::string> names;
  for (const auto& [name, evaluations] : recordings) names.push_back(name);
  throw InputError(
      fmt::format("name one of the recorded problems, with its operation, --shape and so on: {}",
                  fmt::join(names, ", ")));
}

}  // namespace

void replay(const std::string& path, const ProblemFlags& problem, SearchOptions search,
            std::int64_t repeats, std::optional<int> compilers, bool as_json) {
  if (repeats < 1 || repeats > 10'000)
    throw InputError(fmt::format("--repeats is {}: give 1 to 10000", repeats));
  const Recordings recordings = read_recordings(path);
  if (recordings.empty())
    throw InputError(path + " holds no evaluations that can be read: run `tilewright tune` first");
  const Replay recorded(choose(recordings, problem));
  if (std::isinf(recorded.optimum_ms())) {
    throw InputError(fmt::format(
        "every configuration in {} failed, so there is no best time to search for", path));
  }
  if (compilers && !recorded.has_build_times())
    throw InputError(path + " records no compile times: leave out --compilers");
  const Domain& domain = recorded.domain();
  if (const UserKernel* const kernel = problem.user_kernel()) {
    const python::Names names = kernel->file().names(kernel->problem().shape);
    for (const auto& [name, value] : domain.config(domain.at(0)).values) {
      if (!names.lists.contains(name))
        throw InputError(fmt::format("{} is of another problem: {} has no parameter {}", path,
                                     *problem.op, name));
    }
    search = kernel->file().with_its_budget(search, domain.size());
  }

  std::vector<Evaluation> first;
  double mean_score = 0;
  for (std::int64_t run = 0; run < repeats; ++run, ++search.seed) {
    const std::vector<Evaluation> asked =
        compilers ? simulate(recorded, search, *compilers).evaluations : recorded.run(search);
    const double best_ms = std::ranges::min(asked, {}, &Evaluation::cost_ms).cost_ms();
    mean_score +=
        std::isinf(best_ms) ? 0 : recorded.optimum_ms() / best_ms / static_cast<double>(repeats);
    if (run == 0) first = asked;
  }
  const Evaluation best = std::ranges::min(first, {}, &Evaluation::cost_ms);
  const auto failed = first.size() - std::ranges::count_if(first, &Evaluation::ok);
  const auto size = static_cast<std::size_t>(domain.size());
  const std::string strategy(to_string(search.strategy_for(domain)));

  if (as_json) {
    const auto brief = [](const Evaluation& one) {
      return Json{{"config", Json(one.config)["config"]},
                  {"time_ms", one.ok() ? Json(one.cost_ms()) : Json()}};
    };
    Json json = {{"space_size", size},
                 {"strategy", strategy},
                 {"evaluations", first.size()},
                 {"failed", failed},
                 {"best", best.ok() ? brief(best) : Json()},
                 {"optimum_ms", recorded.optimum_ms()},
                 {"repeats", repeats},
                 {"score", mean_score}};
    for (const Evaluation& one : first) json["path"].push_back(brief(one));
    fmt::print("{}", indented(json));
    return;
  }
  print_table(
      {{"space", fmt::format("{} configurations, the best at {}", size,
                             format_milliseconds(recorded.optimum_ms()))},
       {"search",
        fmt::format("{}: {} evaluations, of which {} failed", strategy, first.size(), failed)},
       {"found", best.ok() ? fmt::format("{} at {}", format_values(best.config),
                                         format_milliseconds(best.cost_ms()))
                           : "nothing"},
       {"score", fmt::format("{:.4f}{}", mean_score,
                             repeats > 1 ? fmt::format(" (the mean of {} seeds)", repeats) : "")}});
}

}  // namespace tilewright
