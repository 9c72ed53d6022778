// Each of these adds one file's part to the module. `_core.pyi` lists what they add.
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

/// Runs `tune` interruptibly, and calls `progress(evaluations, planned, best_ms)` meanwhile.
/// Returns the outcome and its report as plain Python data.
nb::dict run_tuning(Context& context, const Operation& operation, const nb::callable& progress,
                    const std::function<Outcome(const Progress&)>& tune);

}  // namespace tilewright::bindings
