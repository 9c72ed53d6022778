// Each `bind_` function adds one file's part to the module. `_core.pyi` lists what they add.
#pragma once

#include <nanobind/nanobind.h>

#include "tilewright/kernel.hpp"
#include "tuner/outcome.hpp"

namespace tilewright {
class Operation;
}  // namespace tilewright

namespace tilewright::bindings {

namespace nb = nanobind;

void bind_builtins(nb::module_& module);
void bind_map(nb::module_& module);
void bind_solve(nb::module_& module);
void bind_callables(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_launcher(nb::module_& module);

/// Makes a Python string, with any invalid UTF-8 replaced, as a compiler's message may need.
inline nb::object text_of(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

/// Runs `tune` interruptibly, and calls `progress(evaluations, planned, best_ms)` meanwhile.
/// Returns the outcome and its report as plain Python data.
nb::dict run_tuning(Context& context, const Operation& operation, const nb::callable& progress,
                    const std::function<Outcome(const Progress&)>& tune);

}  // namespace tilewright::bindings
