#include "io/interrupt.hpp"

#include <utility>

namespace tilewright {
namespace {

thread_local InterruptScope* innermost = nullptr;

}  // namespace

InterruptScope::InterruptScope(std::function<bool()> requested)
    : requested_(std::move(requested)), outer_(std::exchange(innermost, this)) {}

InterruptScope::~InterruptScope() { innermost = outer_; }

void check_for_interrupt() {
  if (innermost != nullptr && innermost->requested_()) throw Interrupted();
}

}  // namespace tilewright
