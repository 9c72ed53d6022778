#pragma once

#include <mpi.h>

#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "cli/join.hpp"

namespace tilewright {

/// All ranks of the job. MPI's blocking calls busy-wait, which would disturb a rank that is timing.
/// So this uses non-blocking calls, and sleeps between polls. An error within MPI ends the job, as
/// it does by default.
class MpiCommunicator final : public ProgramCommunicator {
 public:
  MpiCommunicator();

  void send(int to, Tag tag, const std::string& text) override;
  std::optional<Message> receive(Tag tag, double seconds) override;
  std::string program() const override { return "tilewright-mpi"; }
  int finish(int status, const std::string& cause) override;

 private:
  struct Sending {
    std::string text;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  std::vector<std::string> exchange(const std::string& text) override;

  /// These two take the mutex.
  void post(int to, int tag, std::string text);
  void wait_until(const std::function<bool()>& done);
  /// These two need it held.
  std::optional<Message> take(int tag);
  [[noreturn]] void abort(int status, const std::string& cause);

  void watch_for_failures(const std::stop_token& stop);

  std::mutex mutex_;  ///< Around every call of MPI.
  std::list<Sending> sending_;
  std::jthread watcher_;  ///< Lets rank 0 hear of a failure while it is busy.
};

}  // namespace tilewright
