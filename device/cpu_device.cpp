#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "device/device.hpp"
#include "io/quantities.hpp"

namespace tilewright {
namespace {

struct CpuEvent final : Event {
  std::shared_future<void> reached;
};

/// Does its work at once, on the calling thread.
class InlineStream : public Stream {
 public:
  void copy(const Copy& copy) final {
    call([copy] {
      for (std::size_t row = 0; row < copy.rows && copy.row_bytes > 0; ++row) {
        std::memcpy(static_cast<std::byte*>(copy.to) + row * copy.to_pitch,
                    static_cast<const std::byte*>(copy.from) + row * copy.from_pitch,
                    copy.row_bytes);
      }
    });
  }

  void fill(void* device_memory, unsigned char byte, std::size_t bytes) final {
    call([=] {
#pragma omp parallel for
      for (std::size_t done = 0; done < bytes; done += 64 * kib) {
        std::memset(static_cast<std::byte*>(device_memory) + done, byte,
                    std::min(64 * kib, bytes - done));
      }
    });
  }

  void call(std::function<void()> task) override { task(); }

  void record(Event& event) final {
    auto promise = std::make_shared<std::promise<void>>();
    static_cast<CpuEvent&>(event).reached = promise->get_future().share();
    call([promise] { promise->set_value(); });
  }

  void wait(const Event& event) final {
    const std::shared_future<void>& reached = static_cast<const CpuEvent&>(event).reached;
    if (reached.valid()) call([reached] { reached.wait(); });
  }

  void synchronize() override {}
  CUstream_st* handle() const final { return nullptr; }
};

/// Queues its work for a thread of its own. A task's exception surfaces in `synchronize`.
class ThreadStream final : public InlineStream {
 public:
  explicit ThreadStream(const std::string& name)
      : thread_([this, name](const std::stop_token& stop) {
          nvtxNameOsThreadA(gettid(), name.c_str());
          serve(stop);
        }) {}

  void call(std::function<void()> task) override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return tasks_.size() < queue_limit; });
    tasks_.push_back(std::move(task));
    changed_.notify_all();
  }

  void synchronize() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return tasks_.empty(); });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  // A plan can have millions of steps, and they must not all wait in memory.
  static constexpr std::size_t queue_limit = 256;

  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
      const std::function<void()> task = std::move(tasks_.front());
      lock.unlock();
      std::exception_ptr failure;
      try {
        task();
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (!failure_) failure_ = failure;
      tasks_.pop_front();  // Only now, so that an empty queue means that all is done.
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::function<void()>> tasks_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

class CpuDevice final : public Device {
 public:
  using Device::Device;

  std::size_t free_bytes() const override { return available_host_bytes(); }
  Memory allocate(std::size_t bytes, Place /*place*/) override { return allocate_pageable(bytes); }
  Place place_of(const void* /*pointer*/) const override { return Place::device; }

  std::unique_ptr<Stream> create_stream(const std::string& name) override {
    return std::make_unique<ThreadStream>(name);
  }
  Stream& callers_stream(CUstream_st* /*handle*/) override { return caller_; }
  std::unique_ptr<Event> create_event() override { return std::make_unique<CpuEvent>(); }

 private:
  InlineStream caller_;
};

}  // namespace

std::unique_ptr<Device> open_cpu(const DeviceInfo& info) {
  return std::make_unique<CpuDevice>(info);
}

}  // namespace tilewright
