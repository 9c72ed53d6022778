// Threads stand for ranks, so that configurations can misbehave on a rank that does not lead.
#include <condition_variable>
#include <mutex>
#include <thread>

#include "io/files.hpp"
#include "support/support.hpp"
#include "tuner/distributed/mpi_runner.hpp"
#include "tuner/toy_operation.hpp"
#include "tuner/tuner.hpp"

namespace tilewright::test {
namespace {

constexpr int ranks = 3;

struct Queues {
  std::mutex mutex;
  std::condition_variable arrived;
  std::map<std::pair<int, Communicator::Tag>, std::deque<Communicator::Message>> by_receiver;
};

class ThreadCommunicator final : public Communicator {
 public:
  /// A broken rank finds every result incorrect.
  ThreadCommunicator(Queues& queues, int rank, bool broken = false)
      : queues_(queues), broken_(broken) {
    position_ = {rank, ranks};
  }

  void send(int to, Tag tag, const std::string& text) override {
    Message message = {rank(), text};
    if (broken_ && tag == Tag::result) {
      TrialResult result = decode_result(text);
      result.evaluations = {{result.evaluations.at(0).config, Status::incorrect, "planted"}};
      message.text = encode(result);
    }
    const std::scoped_lock lock(queues_.mutex);
    queues_.by_receiver[{to, tag}].push_back(std::move(message));
    queues_.arrived.notify_all();
  }

  std::optional<Message> receive(Tag tag, double seconds) override {
    std::unique_lock lock(queues_.mutex);
    std::deque<Message>& queue = queues_.by_receiver[{rank(), tag}];
    const std::chrono::duration<double> patience(std::min(seconds, 3600.0));
    if (!queues_.arrived.wait_for(lock, patience, [&] { return !queue.empty(); }))
      return std::nullopt;
    Message first = std::move(queue.front());
    queue.pop_front();
    return first;
  }

 private:
  Queues& queues_;
  bool broken_;
};

class Scheduling : public testing::Test {
 protected:
  Outcome tune(const std::vector<Value>& values, Place data = Place::device) {
    DeviceInfo device = describe_device(cpu_device);
    device.capability = 75;
    Queues queues;
    ThreadCommunicator leader(queues, 0);
    RankGroup group = {&leader, {}};
    std::vector<std::jthread> others;
    for (int rank = 0; rank < ranks; ++rank) {
      group.ranks.push_back({.rank = rank, .cpu = "one host", .processor = std::to_string(rank)});
      if (rank == 0) continue;
      others.emplace_back([&, rank] {
        ThreadCommunicator communicator(queues, rank, rank == broken_rank);
        serve_leader(communicator, device);
      });
    }
    Outcome outcome =
        Tuner(device,
              {scratch(), {{"/proc/self/exe", "toy-worker"}, timeout_seconds}, false, group})
            .tune(ToyOperation(), {"toy", "none", {1}, data}, {{}, {{"ms", values}}}, {},
                  [](const Outcome&) {});
    for (int rank = 1; rank < ranks; ++rank) release(leader, rank);
    return outcome;
  }

  static std::map<std::int64_t, JournalLine> journal(const std::string& key_ending = "") {
    std::map<std::int64_t, JournalLine> by_value;
    for (const JournalLine& line : parse_journal(read_file(scratch() / "journal.jsonl"))) {
      if (key_ending.empty() ? line.of_search() : line.key.ends_with(key_ending)) {
        EXPECT_TRUE(by_value.emplace(line.evaluation.config["ms"], line).second);
      }
    }
    return by_value;
  }

  double timeout_seconds = 600;
  int broken_rank = -1;
};

TEST_F(Scheduling, AConfigurationThatFailsOnAnyRankIsAResultAndNotTheEnd) {
  timeout_seconds = 3;
  const Outcome outcome = tune({1, hangs, throws, wrong, does_not_compile, 40});
  EXPECT_EQ(outcome.best.value().config["ms"], 1);
  const std::map<std::int64_t, JournalLine> lines = journal();
  EXPECT_EQ(lines.size(), 6U);
  EXPECT_EQ(lines.at(hangs).evaluation.status, Status::timed_out);
  EXPECT_EQ(lines.at(throws).evaluation.reason, "planted failure");
  EXPECT_TRUE(outcome.excluded_ranks.empty());
  EXPECT_EQ(lines.at(wrong).evaluation.status, Status::incorrect);
  EXPECT_THAT(lines.at(does_not_compile).evaluation.reason, HasSubstr("broken.cuh(1)"));
}

TEST_F(Scheduling, ARankCompilesWhatItIsGivenThoughAnotherHasBegunTo) {
  tune({1, does_not_compile});
  EXPECT_EQ(journal().at(does_not_compile).evaluation.status, Status::compile_failed);
}

TEST_F(Scheduling, ARankThatFailsWhereTheLeaderPassesIsExcludedAndSpoilsNoResult) {
  broken_rank = 2;
  const Outcome outcome = tune({1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_EQ(journal().size(), 8U);
  for (const auto& [_, line] : journal()) EXPECT_TRUE(line.evaluation.ok());
  ASSERT_THAT(outcome.excluded_ranks, testing::ElementsAre(testing::Key(2)));
  EXPECT_EQ(outcome.excluded_ranks.at(2).config["ms"], 3);
}

TEST_F(Scheduling, WhatWasKilledOnAnotherRankIsTriedOnceByTheLeader) {
  EXPECT_EQ(tune({1, crashes, 2, 3}).evaluations.size(), 4U);
  EXPECT_EQ(journal().at(crashes).evaluation.status, Status::killed);
  EXPECT_EQ(journal().at(crashes).rank, 0);
}

TEST_F(Scheduling, TheCostModelsPredictionsAreDistributedToo) {
  for (const Place data : {Place::pinned, Place::pageable}) {
    std::filesystem::remove(scratch() / "journal.jsonl");
    EXPECT_TRUE(tune({30, 40, throws, 7, 50, 6, 8}, data).ranked);
    EXPECT_THAT(journal(), testing::ElementsAre(testing::Key(6), testing::Key(7), testing::Key(8)));
    EXPECT_EQ(journal("/predicted").at(40).rank, 1);
  }
}

}  // namespace
}  // namespace tilewright::test
