#pragma once

#include <cstddef>
#include <memory>

namespace tilewright::test {

/// A function that runs on a stack of its own, and takes turns with its caller.
class Fibre {
 public:
  /// `body` must neither return nor throw. Destruction drops its stack without unwinding it.
  explicit Fibre(void (*body)());
  Fibre(const Fibre&) = delete;
  Fibre& operator=(const Fibre&) = delete;

  /// Runs the body until it next suspends.
  void resume();

  /// For the body: returns to the caller of `resume`.
  void suspend();

 private:
  struct Context {
    void* registers[5] = {};  ///< The size that __builtin_setjmp asks for.
    const void* stack = nullptr;
    std::size_t stack_bytes = 0;
  };

  static void enter();
  void start();
  void transfer(Context& from, Context& to);

  void (*body_)();
  std::unique_ptr<char[]> stack_;
  Context own_;
  Context caller_;
  bool started_ = false;
};

}  // namespace tilewright::test
