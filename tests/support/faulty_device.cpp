#include "support/faulty_device.hpp"

#include "tilewright/error.hpp"

namespace tilewright::test {
namespace {

class FaultyStream final : public Stream {
 public:
  FaultyStream(std::unique_ptr<Stream> real, FaultPlan& plan)
      : real_(std::move(real)), plan_(plan) {}
  ~FaultyStream() override { plan_.busy.erase(this); }

  void copy(const Copy& copy) override {
    enqueue(Fault::copy);
    real_->copy(copy);
  }
  void fill(void* memory, unsigned char byte, std::size_t bytes) override {
    real_->fill(memory, byte, bytes);
  }
  void call(std::function<void()> task) override {
    enqueue(Fault::launch);
    if (plan_.strikes(Fault::kernel)) task = [] { throw Error("planted fault"); };
    real_->call(std::move(task));
  }
  CUstream_st* handle() const override {
    enqueue(Fault::launch);
    return real_->handle();
  }

  void record(Event& event) override {
    enqueue(Fault::event);
    real_->record(event);
  }
  void wait(const Event& event) override { real_->wait(event); }
  void synchronize() override {
    plan_.busy.erase(this);
    real_->synchronize();
  }

 private:
  void enqueue(Fault kind) const {
    if (plan_.strikes(kind)) throw Error("planted fault");
    plan_.busy.insert(this);
  }

  std::unique_ptr<Stream> real_;
  FaultPlan& plan_;
};

class FaultyDevice final : public Device {
 public:
  FaultyDevice(const DeviceInfo& info, FaultPlan& plan)
      : Device(info), real_(open_device(info)), plan_(plan) {}

  Memory allocate(std::size_t bytes, Place place) override {
    if (plan_.strikes(Fault::allocation) ||
        (place == Place::device && bytes > plan_.largest_allocation)) {
      throw OutOfMemory("planted fault");
    }
    Memory memory = real_->allocate(bytes, place);
    ++plan_.live_allocations;
    auto release = [&plan = plan_, real = memory.get_deleter()](std::byte* data) {
      --plan.live_allocations;
      plan.freed_while_busy += plan.busy.empty() ? 0 : 1;
      real(data);
    };
    return {memory.release(), std::move(release)};
  }

  std::unique_ptr<Stream> create_stream(const std::string& name) override {
    return std::make_unique<FaultyStream>(real_->create_stream(name), plan_);
  }

  std::size_t free_bytes() const override { return real_->free_bytes(); }
  Access access_to(const void* first, std::size_t bytes) const override {
    return real_->access_to(first, bytes);
  }
  Memory pin(void* first, std::size_t bytes) override { return real_->pin(first, bytes); }
  Stream& callers_stream(CUstream_st* handle) override { return real_->callers_stream(handle); }
  std::unique_ptr<Event> create_event() override { return real_->create_event(); }
  std::unique_ptr<Event> create_timed_event() override { return real_->create_timed_event(); }

 private:
  std::unique_ptr<Device> real_;
  FaultPlan& plan_;
};

}  // namespace

bool FaultPlan::strikes(Fault kind) {
  const bool now = kind == fault && countdown-- == 0;
  struck |= now;
  return now;
}

std::unique_ptr<Device> open_faulty(int index, FaultPlan& plan) {
  return std::make_unique<FaultyDevice>(describe_device(index), plan);
}

}  // namespace tilewright::test
