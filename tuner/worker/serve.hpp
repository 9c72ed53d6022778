#pragma once

#include "tuner/measure/evaluator.hpp"
#include "tuner/measure/program_evaluator.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilewright {

/// Answers requests on the calling thread.
class Server {
 public:
  explicit Server(Operations operations) : operations_(std::move(operations)) {}

  /// What a request throws becomes the result's `failure`. The server must not be used after that.
  TrialResult answer(const Envelope& envelope);

 private:
  Operations operations_;
  /// It is made on first use, so that a worker which only compiles never starts CUDA.
  std::optional<Evaluator> evaluator_;
  std::optional<ProgramEvaluator> of_program_;  ///< It takes the evaluator's place.
};

/// The main loop of a worker process. It answers its parent's requests until the parent closes the
/// channel, or until one of them throws.
void serve_requests(const Operations& operations);

}  // namespace tilewright
