#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

/// The processes that run one command together. This base class is a single process. Only its
/// subclass in `tilewright-mpi` knows MPI. Any thread may call it.
class Communicator {
 public:
  struct Position {
    int rank = 0;
    int size = 1;
    int local_rank = 0;  ///< Its rank among the processes on its host.
    int local_size = 1;
    int first_on_host = 0;  ///< The host's first rank. Unlike a host name, it is unique.
    std::string host{};
  };

  enum class Tag { request, result, stopped };

  struct Message {
    int from = 0;
    std::string text;
  };

  static Communicator& alone();

  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  const Position& position() const { return position_; }
  int rank() const { return position_.rank; }
  int size() const { return position_.size; }

  /// An all-gather: waits for all ranks, and returns their texts by rank. Throws InputError if
  /// another rank is at a different step, which could otherwise deadlock.
  std::vector<std::string> gather(std::string_view step, const std::string& text = {});

  /// Does not wait for the receiver.
  virtual void send(int to, Tag tag, const std::string& text);
  /// Returns nothing if no message comes in time.
  virtual std::optional<Message> receive(Tag tag, double seconds);

 protected:
  virtual std::vector<std::string> exchange(const std::string& text) { return {text}; }

  Position position_;
};

}  // namespace tilewright
