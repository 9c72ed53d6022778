#include "tuner/worker/serve.hpp"

#include <sys/resource.h>

#include "device/compiler.hpp"
#include "io/process.hpp"
#include "io/stopwatch.hpp"
#include "tilewright/error.hpp"
#include "tuner/measure/evaluator.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilewright {
namespace {

constexpr int lowest_priority = 19;

/// Throws if the files that this process has read differ from those that the tuner read.
std::vector<Config> configs_of(const TrialRequest& request, const Operation& operation) {
  std::vector<Config> configs;
  for (const Trial& trial : request.trials) {
    if (trial.source_hash != operation.source_hash(trial.config))
      throw SourceChanged("its source was changed during the run");
    if (request.action != Action::compile && trial.inputs_hash != operation.inputs_hash())
      throw SourceChanged("its inputs were changed during the run");
    configs.push_back(trial.config);
  }
  return configs;
}

TrialResult serve(const Envelope& envelope, const Operations& operations,
                  std::optional<Evaluator>& evaluator) {
  const TrialRequest& request = envelope.request;
  if (request.action != Action::compile && !evaluator) {
    evaluator.emplace(describe_device(envelope.device));
    evaluator->timer().cache = envelope.options.cache;
  }
  if (evaluator) evaluator->own_processes = envelope.options.own_processes + request.idle_workers;
  if (request.action == Action::free_bytes) return {.free_bytes = evaluator->device().free_bytes()};

  const Problem& problem = request.problem;
  const Operation& operation = find_operation(operations, problem.op);
  const std::vector<Config> configs = configs_of(request, operation);
  const auto workload = [&]() -> Workload& { return evaluator->workload(operation, problem); };
  switch (request.action) {
    case Action::load: {
      const Stopwatch wall;
      Workload& loaded = workload();
      const double data_seconds = wall.seconds();
      loaded.prepare();
      return {.data_seconds = data_seconds};
    }
    case Action::ceiling_ms:
      return {.ceiling = evaluator->ceiling(operation, problem)};
    case Action::compile:
      // The worker that measures must get a core whenever it needs one.
      setpriority(PRIO_PROCESS, 0, lowest_priority);
      return {{Evaluation{.config = configs.at(0)}},
              operation.build(problem, configs[0], envelope.capability)};
    case Action::evaluate:
      return {{evaluator->evaluate(operation, problem, configs.at(0),
                                   {.prune_above_ms = request.prune_above_ms})}};
    case Action::predict:
      return {{Evaluation{.config = configs.at(0),
                          .status = Status::predicted,
                          .timing = summarise({workload().predict_ms(configs[0])}),
                          .peak_bytes = operation.peak_bytes(problem, configs[0])}}};
    case Action::trace: {
      Evaluation traced;
      traced.config = configs.at(0);
      traced.status = Status::traced;
      traced.timeline = workload().trace(traced.config);
      return {{traced}};
    }
    case Action::verify:
      return {{evaluator->verify(operation, problem, configs.at(0))}};
    case Action::check_at:
      return {
          {evaluator->check_at(operation, problem, configs.at(0), request.sizes, request.quorum)}};
    case Action::compare: {
      FinalTimes times = evaluator->compare(operation, problem, configs, request.seconds);
      return {.evaluations = std::move(times.finalists), .ceiling = times.ceiling};
    }
    case Action::largest_dissent:
      return {.dissenters = workload().largest_dissent(configs, request.quorum)};
    default:
      throw Error("a worker was sent a request that is meant for a runner");
  }
}

}  // namespace

TrialResult Server::answer(const Envelope& envelope) {
  TrialResult failed;
  try {
    const auto* const program = dynamic_cast<const ProgramOperation*>(operations_.at(0));
    if (program == nullptr || envelope.request.action == Action::compile)
      return serve(envelope, operations_, evaluator_);
    if (!of_program_) of_program_.emplace(*program);
    return of_program_->answer(envelope, configs_of(envelope.request, *program));
  } catch (const std::exception& error) {
    failed.failure = Failure::of(error);
  }
  return failed;
}

void serve_requests(const Operations& operations) {
  end_with_parent();  // An orphan would disturb the timings of a resumed run.
  Channel parent = Channel::to_parent();
  Server server(operations);
  while (const std::optional<std::string> line = parent.receive()) {
    const TrialResult result = server.answer(decode_request(*line));
    parent.send(encode(result));
    if (result.failure) return;
  }
}

}  // namespace tilewright
