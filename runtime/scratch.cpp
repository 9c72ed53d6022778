#include "runtime/scratch.hpp"

#include <algorithm>

namespace tilewright {

std::byte* Scratch::begin_use(Stream& stream) {
  if (recorded_) stream.wait(*last_use_);
  return memory_.get();
}

void Scratch::end_use(Stream& stream) {
  stream.record(*last_use_);
  recorded_ = true;
}

Scratch& ScratchPool::own(std::size_t bytes) {
  if (!own_ || own_->bytes() < bytes) {
    release();
    own_ = std::make_unique<Scratch>(device_, device_.allocate(bytes, Place::device), bytes);
  }
  return *own_;
}

void ScratchPool::await() const {
  if (own_ && own_->recorded_) own_->last_use_->synchronize();
}

void ScratchPool::release() {
  await();
  own_.reset();
}

Scratch& ScratchPool::of_graph(const Capture& capture, std::size_t bytes) {
  std::shared_ptr<Scratch> scratch = of_graphs_[capture.id()].lock();
  if (scratch && scratch->bytes() >= bytes) return *scratch;
  // A graph holds on to every scratch that it has used. So a new one is at once as large as the
  // context's own, which earlier uncaptured calls have sized.
  if (scratch) bytes = std::max(bytes, this->bytes());

  // The graph takes over the context's own scratch if that is idle and of about the right size, so
  // that the memory is not held twice.
  Memory memory;
  if (own_ && own_->bytes() >= bytes && own_->bytes() / 2 <= bytes &&
      (!own_->recorded_ || own_->last_use_->reached())) {
    bytes = own_->bytes();
    memory = std::move(own_->memory_);
    own_.reset();
  } else {
    memory = device_.allocate(bytes, Place::device);
  }
  scratch = std::make_shared<Scratch>(device_, std::move(memory), bytes);
  capture.keep_memory(scratch);
  of_graphs_[capture.id()] = scratch;
  std::erase_if(of_graphs_, [](const auto& graph) { return graph.second.expired(); });
  return *scratch;
}

}  // namespace tilewright
