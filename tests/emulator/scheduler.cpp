#include "emulator/scheduler.hpp"

#include <algorithm>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "emulator/fibre.hpp"

namespace tilewright::test {
namespace {

constexpr unsigned warp_size = 32;

enum class State { ready, at_barrier, at_shuffle, returned };

void thread_body();

struct Thread {
  Fibre fibre{thread_body};
  unsigned index = 0;
  State state = State::returned;
  unsigned mask = 0;
  unsigned source_lane = 0;
  unsigned long long sent = 0;
  unsigned long long received = 0;
};

using Threads = std::span<const std::unique_ptr<Thread>>;

// Fibres are slow to start, so every block of every launch uses the same ones.
std::vector<std::unique_ptr<Thread>> pool;
Thread* running = nullptr;
const std::function<void()>* running_kernel = nullptr;

void wait(State state) {
  running->state = state;
  running->fibre.suspend();
}

void thread_body() {
  while (true) {
    (*running_kernel)();
    wait(State::returned);
  }
}

void sync_threads() { wait(State::at_barrier); }

unsigned long long shuffle(unsigned mask, unsigned long long bits, unsigned lane) {
  running->mask = mask;
  running->source_lane = lane % warp_size;
  running->sent = bits;
  wait(State::at_shuffle);
  return running->received;
}

Builtins current{{}, {}, {}, {}, sync_threads, shuffle};

/// Completes the shuffle with this mask, if each of its lanes has either reached it or returned.
bool try_shuffle(Threads warp, unsigned mask) {
  unsigned arrived = 0;
  for (unsigned lane = 0; lane < warp.size(); ++lane) {
    const Thread& thread = *warp[lane];
    if ((mask >> lane & 1) == 0 || thread.state == State::returned) continue;
    if (thread.state != State::at_shuffle || thread.mask != mask) return false;
    arrived |= 1U << lane;
  }
  for (unsigned lane = 0; lane < warp.size(); ++lane) {
    if ((arrived >> lane & 1) == 0) continue;
    Thread& thread = *warp[lane];
    // On a GPU, what comes from an absent lane is undefined.
    const bool present = (arrived >> thread.source_lane & 1) != 0;
    thread.received = present ? warp[thread.source_lane]->sent : ~0ULL;
    thread.state = State::ready;
  }
  return arrived != 0;
}

/// Runs a warp until none of its lanes can go on without the rest of the block.
void run_warp(Threads warp, bool backwards) {
  do {
    for (std::size_t i = 0; i < warp.size(); ++i) {
      running = warp[backwards ? warp.size() - 1 - i : i].get();
      current.thread_idx.x = running->index;
      if (running->state == State::ready) running->fibre.resume();
    }
  } while (std::any_of(warp.begin(), warp.end(), [&](const auto& thread) {
    return thread->state == State::at_shuffle && try_shuffle(warp, thread->mask);
  }));
}

/// Lets the threads past their barrier. False once all have returned.
bool release_barrier(Threads threads) {
  bool released = false;
  for (const auto& thread : threads) {
    if (thread->state == State::at_shuffle) {
      const std::string culprit = std::to_string(thread->index);
      pool.clear();  // These fibres are stuck inside the kernel.
      throw std::runtime_error("deadlock in block " + std::to_string(current.block_idx.x) +
                               ": thread " + culprit + " waits at a shuffle that cannot complete");
    }
    if (thread->state == State::at_barrier) {
      thread->state = State::ready;
      released = true;
    }
  }
  return released;
}

}  // namespace

const Builtins& builtins() { return current; }

void run_block(const Geometry& geometry, unsigned block, const std::function<void()>& kernel) {
  const auto count = static_cast<unsigned>(geometry.threads);
  current.block_idx.x = block;
  current.block_dim.x = count;
  current.grid_dim.x = static_cast<unsigned>(geometry.blocks);
  running_kernel = &kernel;

  while (pool.size() < count) pool.push_back(std::make_unique<Thread>());
  const Threads threads(pool.data(), count);
  for (unsigned i = 0; i < count; ++i) {
    threads[i]->index = i;
    threads[i]->state = State::ready;
  }

  const bool backwards = block % 2 == 1;
  const unsigned warps = (count + warp_size - 1) / warp_size;
  do {
    for (unsigned i = 0; i < warps; ++i) {
      const unsigned first = (backwards ? warps - 1 - i : i) * warp_size;
      run_warp(threads.subspan(first, std::min(warp_size, count - first)), backwards);
    }
  } while (release_barrier(threads));
}

}  // namespace tilewright::test
