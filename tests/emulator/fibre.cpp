// swapcontext makes a system call at each switch, and AddressSanitizer's longjmp clears the guards
// of the whole stack. So a ucontext only starts a fibre, and the compiler's own jumps do the rest.
#include "emulator/fibre.hpp"

#include <ucontext.h>

#include <cstdlib>

// Declared here because clang-tidy is packaged without the sanitizers' headers.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void __sanitizer_start_switch_fiber(void** fake_stack, const void* stack,
                                               std::size_t bytes);
extern "C" void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_stack,
                                                std::size_t* old_bytes);
// NOLINTEND(readability-identifier-naming)

namespace tilewright::test {
namespace {

// AddressSanitizer writes its reports on the faulting stack, and needs most of this.
constexpr std::size_t stack_bytes = 128 << 10;

Fibre* starting = nullptr;  // makecontext cannot pass a pointer.

// __builtin_longjmp may not share a function with its __builtin_setjmp.
[[gnu::noinline, gnu::no_sanitize_address]] void jump(void** registers) {
  __builtin_longjmp(registers, 1);
}

}  // namespace

Fibre::Fibre(void (*body)())
    : body_(body),
      stack_(std::make_unique_for_overwrite<char[]>(stack_bytes)),
      own_{.stack = stack_.get(), .stack_bytes = stack_bytes} {}

void Fibre::resume() { transfer(caller_, own_); }

void Fibre::suspend() { transfer(own_, caller_); }

void Fibre::enter() {
  __sanitizer_finish_switch_fiber(nullptr, &starting->caller_.stack,
                                  &starting->caller_.stack_bytes);
  starting->body_();
  std::abort();
}

// Uninstrumented, because a frame that never returns would leave its guards on the caller's stack.
[[gnu::noinline, gnu::no_sanitize_address]] void Fibre::start() {
  started_ = true;
  starting = this;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack_.get(), .ss_flags = 0, .ss_size = stack_bytes};
  context.uc_link = nullptr;
  makecontext(&context, enter, 0);
  setcontext(&context);
}

// Uninstrumented, because GCC would clear the stack's guards before the call that does not return.
[[gnu::noinline, gnu::no_sanitize_address]] void Fibre::transfer(Context& from, Context& to) {
  void* fake_stack = nullptr;
  __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_bytes);
  if (__builtin_setjmp(from.registers) == 0) {
    if (!started_) start();
    jump(to.registers);
  }
  __sanitizer_finish_switch_fiber(fake_stack, &to.stack, &to.stack_bytes);
}

}  // namespace tilewright::test
