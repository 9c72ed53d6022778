#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "runtime/store/store.hpp"
#include "tuner/evaluation.hpp"
#include "tuner/history.hpp"
#include "tuner/search/search.hpp"

namespace tilewright {

/// Why a user's kernel has no winner, whatever its evaluations say.
struct Refusal {
  enum class Cause {
    failure,        ///< The default configuration is the reference, and it does not run.
    bad_input,      ///< The arguments do not suit the kernel.
    unsound_check,  ///< Nothing could fail the check, or its reference is outvoted.
  };

  std::string message;
  Cause cause;
};

struct Outcome {
  Problem problem{};
  double space_size = 0;
  bool counted = true;      ///< If not, the size is an estimate.
  std::size_t planned = 0;  ///< How many evaluations, if time does not run out.
  Strategy strategy = Strategy::exhaustive;
  Cache cache = Cache::cold;
  std::string reference{};  ///< What a user's kernel was compared with.
  bool ranked = false;      ///< Whether a cost model chose which to evaluate.
  std::vector<Evaluation> evaluations{};
  std::size_t reused = 0;                      ///< How many of them came from the journal.
  std::map<int, std::size_t> measured_by{};    ///< How many of them each rank measured.
  std::map<int, Evaluation> excluded_ranks{};  ///< By rank, the failure that excluded it.
  std::vector<Evaluation> finalists{};         ///< With their times from the final round.
  Ceiling ceiling{};
  std::optional<Evaluation> baseline{};  ///< The default configuration, if it was evaluated.
  std::optional<Evaluation> best{};
  bool timed_anew = false;                      ///< Whether its time is from this run.
  std::optional<Evaluation> best_native{};      ///< Set if the winner is another library's kernel.
  std::optional<Evaluation> at_ragged_sizes{};  ///< Set if the winner is a user's kernel.
  bool fails_at_twice_the_size = false;
  std::optional<Entry> unbeaten{};  ///< An earlier winner that stays in `best.json`.
  std::optional<Refusal> refusal{};
  History history{};
  double data_seconds = 0;   ///< How long the worker takes to make the inputs.
  double trial_seconds = 0;  ///< How long the best took to check and time, if this run did that.

  /// A whole program is the only candidate whose cache state is `as_left`, so that identifies it.
  bool is_program() const { return cache == Cache::as_left; }
  /// The default's time or energy over the best's, if both are known. A program's default is the
  /// program as it stands.
  std::optional<double> gain() const;
  /// Throws the refusal, if there is one, as an InputError or an Error.
  void throw_any_refusal() const;
};

/// Called after each evaluation, and a few times a second between them, with the outcome so far.
using Progress = std::function<void(const Outcome&)>;

}  // namespace tilewright
