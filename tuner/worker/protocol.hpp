// The requests that the tuner sends, to a worker process or to another MPI rank, and their replies.
// Each travels as one line of JSON, whose form only protocol.cpp knows.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/operation.hpp"
#include "runtime/store/store.hpp"
#include "tuner/evaluation.hpp"

namespace tilewright {

struct WorkerOptions {
  std::vector<std::string> command{};  ///< Starts a program that calls `serve_requests`.
  double timeout_seconds = 600;        ///< For one configuration.
  Cache cache = Cache::cold;
  int own_processes = 1;  ///< How many of our processes use the GPU, including the worker.
  /// If set, this operation is served in the tuner's own process, and there is no command.
  const Operation* in_process = nullptr;

  bool operator==(const WorkerOptions&) const = default;
};

/// A configuration, with hashes of the source and the inputs as the tuner read them. A worker reads
/// the user's files for itself, and refuses the trial if they have changed since.
struct Trial {
  Config config{};
  std::string source_hash{};
  std::string inputs_hash{};

  static Trial of(const Operation& operation, const Config& config) {
    return {config, operation.source_hash(config), operation.inputs_hash()};
  }
};

enum class Action {
  // A worker process takes these. `Evaluator` and `Workload` do the work.
  compile,
  evaluate,
  predict,
  trace,
  verify,
  check_at,
  compare,
  largest_dissent,
  load,
  ceiling_ms,
  free_bytes,
  // These go only to runners, never to workers. A request that is cancelled still has its result.
  cancel_build,
  cancel_trial,
  pause_builds,
  resume_builds,
  stop_workers,  ///< End your worker processes, and reply when they are gone.
  release,       ///< No more requests will come.
};

struct TrialRequest {
  Action action = Action::evaluate;
  Problem problem{};
  std::vector<Trial> trials{};  ///< Only `compare` and `largest_dissent` take more than one.
  double prune_above_ms = 0;    ///< `evaluate` stops after a first sample that is slower.
  std::vector<Shape> sizes{};   ///< For `check_at`.
  int quorum = 0;               ///< Of sizes for `check_at`, or of trials for `largest_dissent`.
  std::string build_id{};       ///< For `compile` and `cancel_build`.
  /// `compare` adds no rounds after this long, and `check_at` gets this much beyond its time-out.
  double seconds = std::numeric_limits<double>::max();
  int idle_workers = 0;  ///< How many workers of other ranks are on the same GPU.
};

/// A request with the settings under which it is to be served.
struct Envelope {
  TrialRequest request{};
  WorkerOptions options{};
  int device = 0;      ///< A rank ignores this and the capability, and uses its own device.
  int capability = 0;  ///< The compute capability to compile for.
};

/// An exception on its way from one process to another.
struct Failure {
  enum class Kind {
    other,
    input,
    out_of_memory,
    vacuous_check,
    timed_out,
    killed,  ///< By the system, the tuner or an edit of the user's files, not by a configuration.
  };

  Kind kind = Kind::other;
  std::string message{};

  static Failure of(const std::exception& error);
  [[noreturn]] void rethrow() const;
  /// Whether it depends on the state of the machine, and so may not happen again.
  bool may_pass() const { return kind == Kind::killed || kind == Kind::out_of_memory; }
  /// The failure as the result of a configuration.
  Evaluation verdict(const Config& config, Status otherwise) const;
};

struct TrialResult {
  std::vector<Evaluation> evaluations{};  ///< Of the request's trials.
  std::optional<Build> build{};
  std::vector<Config> dissenters{};
  std::optional<Ceiling> ceiling{};
  std::size_t free_bytes = 0;
  double data_seconds = 0;           ///< How long `load` took to make the inputs.
  std::optional<Failure> failure{};  ///< Set if the request could not be served at all.

  // `Worker` and the runners fill in the rest, on the tuner's side.
  Action action = Action::evaluate;  ///< The request's, or `load` if it got no further than that.
  std::string build_id{};
  double seconds = 0;  ///< How long it took, without loading and pauses.
  int rank = 0;
};

std::string encode(const Envelope& envelope);
std::string encode(const TrialResult& result);
Envelope decode_request(std::string_view line);
TrialResult decode_result(std::string_view line);

}  // namespace tilewright
