// What the tuning of kernels and of callables share: progress, and the outcome as Python data.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>

#include <algorithm>

#include "io/interrupt.hpp"
#include "python/bindings/bind.hpp"
#include "python/bindings/call.hpp"
#include "runtime/runtime.hpp"
#include "tuner/report/page.hpp"

namespace tilewright::bindings {
namespace {

nb::dict to_dict(const Evaluation& evaluation) {
  const auto if_timed = [&](double ms) {
    return evaluation.ok() ? std::optional(ms) : std::nullopt;
  };
  nb::dict record;
  record["params"] = evaluation.config.values;
  record["status"] = to_string(evaluation.status);
  record["median_ms"] = if_timed(evaluation.timing.median_ms);
  record["low_ms"] = if_timed(evaluation.timing.low_ms);
  record["high_ms"] = if_timed(evaluation.timing.high_ms);
  record["samples"] = evaluation.timing.samples;
  record["registers"] = evaluation.registers;
  record["spill_bytes"] = evaluation.spill_bytes;
  record["reason"] = text_of(evaluation.reason);
  return record;
}

/// The store's report, cut down to this one problem.
std::string report_of(const Outcome& outcome, const Operation& operation,
                      const DeviceInfo& device) {
  report::Findings findings = report::read_findings(default_folder(device), {},
                                                    [](const Entry&) { return report::Facts(); });
  std::erase_if(findings.problems, [&](const report::Finding& finding) {
    return finding.problem != outcome.problem || !finding.winner ||
           !operation.owns(*finding.winner);
  });
  return report::to_html(findings);
}

}  // namespace

nb::dict run_tuning(Context& context, const Operation& operation, const nb::callable& progress,
                    const std::function<Outcome(const Progress&)>& tune) {
  Outcome outcome;
  std::string report;
  run_interruptibly([&] {
    outcome = tune([&](const Outcome& so_far) {
      check_for_interrupt();
      const nb::gil_scoped_acquire gil;
      try {
        progress(so_far.evaluations.size(), so_far.planned,
                 so_far.best ? std::optional(so_far.best->cost_ms()) : std::nullopt);
      } catch (nb::python_error& error) {
        interrupt_with(std::move(error));
      }
    });
    report = report_of(outcome, operation, detail::Runtime::of(context).device().info());
  });

  nb::list evaluations;
  for (const Evaluation& searched : outcome.evaluations) {
    // The final round's times are the better ones.
    const auto finalist =
        std::ranges::find(outcome.finalists, searched.config, &Evaluation::config);
    const bool is_best = searched.config == outcome.best->config;
    evaluations.append(to_dict(is_best                               ? *outcome.best
                               : finalist != outcome.finalists.end() ? *finalist
                                                                     : searched));
  }
  nb::dict result;
  result["best"] = to_dict(*outcome.best);
  result["evaluations"] = evaluations;
  result["space_size"] = outcome.space_size;
  result["reused"] = outcome.reused;
  result["gain"] = outcome.gain();
  result["html"] = text_of(report);
  return result;
}

}  // namespace tilewright::bindings
