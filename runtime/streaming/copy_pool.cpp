#include "runtime/streaming/copy_pool.hpp"

#include <system_error>
#include <utility>

#include "io/quantities.hpp"
#include "io/stopwatch.hpp"
#include "runtime/streaming/host_copy.hpp"

namespace tilewright {

constexpr std::size_t task_bytes = 128 * kib;
constexpr double seconds_before_sleeping = 500e-6;

CopyPool::CopyPool(int threads) {
  threads_.reserve(threads);
  try {
    for (int i = 1; i < threads; ++i) threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {
    // A process at its limit of threads copies with those that it got.
  }
}

CopyPool::~CopyPool() {
  stopping_ = true;
  ++wakeups_;
  wakeups_.notify_all();
}

void CopyPool::submit(const Copy& copy, Pending& pending) {
  bytes_ += static_cast<double>(copy.rows * copy.row_bytes);
  for_each_piece(copy, task_bytes, [&](const Copy& piece) {
    Task& task = tasks_[submitted_ % tasks_.size()];
    while (task.occupied) help();
    task.copy = piece;
    task.pending = &pending;
    task.occupied = true;
    ++pending;
    ++submitted_;
  });
  ++wakeups_;
  wakeups_.notify_all();
}

bool CopyPool::help() {
  std::uint64_t turn = claimed_;
  do {
    if (turn >= submitted_) return false;
  } while (!claimed_.compare_exchange_weak(turn, turn + 1));

  Task& task = tasks_[turn % tasks_.size()];
  Pending& pending = *task.pending;
  const Stopwatch wall;
  copy_non_temporal(task.copy);
  busy_seconds_ += wall.seconds();
  task.occupied = false;
  --pending;
  return true;
}

void CopyPool::serve() {
  Stopwatch idle;
  while (true) {
    const int seen = wakeups_;
    if (stopping_) return;
    if (help()) {
      idle = {};
    } else if (idle.seconds() < seconds_before_sleeping) {
      std::this_thread::yield();
    } else {
      wakeups_.wait(seen);
      idle = {};
    }
  }
}

Load CopyPool::take_load() {
  return {busy_seconds_.exchange(0) / static_cast<double>(threads_.size() + 1),
          std::exchange(bytes_, 0)};
}

}  // namespace tilewright
