#include "tuner/worker/serve.hpp"

#include <sys/prctl.h>

#include <csignal>

#include "device/compiler.hpp"
#include "io/process.hpp"
#include "tilewright/error.hpp"
#include "tuner/measure/evaluator.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilewright {
namespace {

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

double time_ceiling(Workload& workload, Timer& timer, Place data) {
  try {
    const Job ceiling = workload.ceiling();
    return ceiling ? timer.time(ceiling, data, {}).median_ms : 0;
  } catch (const OutOfMemory&) {
    return 0;
  }
}

/// The evaluator is made on first use, so that a worker which only compiles never starts CUDA.
TrialResult answer(const Envelope& envelope, const Operations& operations,
                   std::optional<Evaluator>& evaluator) {
  const TrialRequest& request = envelope.request;
  if (request.action != Action::compile && !evaluator) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // An orphan would disturb the timings of a resumed run.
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
    case Action::load:
      workload().prepare();
      return {};
    case Action::ceiling_ms:
      return {.ceiling_ms = time_ceiling(workload(), evaluator->timer(), problem.data)};
    case Action::compile: {
      const Build cubin = operation.build(problem, configs.at(0), envelope.capability);
      return {{Evaluation{
          .config = configs[0], .registers = cubin.registers, .spill_bytes = cubin.spill_bytes}}};
    }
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
    case Action::compare:
      return {evaluator->compare(operation, problem, configs)};
    case Action::largest_dissent:
      return {.dissenters = workload().largest_dissent(configs, request.quorum)};
    default:
      throw Error("a worker was sent a request that is meant for a rank");
  }
}

}  // namespace

void serve_requests(const Operations& operations) {
  Channel parent = Channel::to_parent();
  std::optional<Evaluator> evaluator;
  try {
    while (const std::optional<std::string> line = parent.receive())
      parent.send(encode(answer(decode_request(*line), operations, evaluator)));
  } catch (const std::exception& error) {
    parent.send(encode(TrialResult{.failure = Failure::of(error)}));
  }
}

}  // namespace tilewright
