// Lets a program that embeds the library, such as a Python interpreter, stop a long call.
#pragma once

#include <functional>

namespace tilewright {

/// It is no std::exception, so that nothing records it as the failure of a configuration.
struct Interrupted {};

/// While it lives, this thread's long calls ask `requested` between their steps. Scopes may nest.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<bool()> requested);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  friend void check_for_interrupt();

  std::function<bool()> requested_;
  InterruptScope* outer_;
};

/// Throws Interrupted if this thread's innermost scope asks for it.
void check_for_interrupt();

}  // namespace tilewright
