// Timing and tuning Python callables, in this process.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "io/interrupt.hpp"
#include "python/bindings/bind.hpp"
#include "python/bindings/call.hpp"
#include "tilewright/error.hpp"
#include "user/callable/operation.hpp"
#include "user/callable/tune.hpp"

namespace tilewright::bindings {
namespace {

using Space = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;

/// Whatever the function raises ends the whole call.
template <class Result = void, class... Arguments>
auto fatal_if_it_raises(nb::handle function) {
  // The library copies the result without the GIL, so the copies share one Python reference.
  return [kept = std::make_shared<nb::object>(nb::borrow(function))](
             const Arguments&... arguments) -> Result {
    check_for_interrupt();
    const nb::gil_scoped_acquire gil;
    try {
      const nb::object result = (*kept)(arguments...);
      if constexpr (!std::is_void_v<Result>) return nb::cast<Result>(result);
    } catch (nb::python_error& error) {
      interrupt_with(std::move(error));
    }
  };
}

/// The function's library chooses the stream, and the timer waits for them all.
Callable on_any_stream(nb::handle function) {
  if (function.is_none()) return {};
  return [call = fatal_if_it_raises(function)](CUstream_st*) { call(); };
}

nb::dict measure(Context& context, nb::handle function, nb::handle reset, double noise,
                 double seconds, bool warm_cache) {
  const Callable timed = on_any_stream(function);
  const MeasureOptions options = {noise, seconds, warm_cache, on_any_stream(reset)};
  Measurement time;
  run_interruptibly([&] { time = tilewright::measure(context, timed, options); });
  nb::dict result;
  result["median_ms"] = time.median_ms;
  result["interval_ms"] = std::pair(time.low_ms, time.high_ms);
  result["samples"] = time.samples;
  result["host_bound"] = time.host_bound;
  result["disturbance"] = time.disturbance;
  return result;
}

/// A call that fails returns its reason, and that rejects the configuration.
template <class... Arguments>
auto rejected_if_it_fails(nb::handle function) {
  return [call = fatal_if_it_raises<std::optional<std::string>, Arguments...>(function)](
             const Arguments&... arguments) {
    const std::optional<std::string> reason = call(arguments...);
    if (!reason) return;
    // The reason starts with the exception's name. After a lack of memory, a later run tries again.
    if (reason->substr(0, reason->find(':')).ends_with("MemoryError")) throw OutOfMemory(*reason);
    throw Error(*reason);
  };
}

/// `job` is a `Job` of `_job.py`.
CallableSpec spec_of(nb::handle job) {
  CallableSpec spec = {.name = nb::cast<std::string>(job.attr("name")),
                       .problem_size = nb::cast<Shape>(job.attr("size")),
                       .parameters = {},
                       .run = [call = rejected_if_it_fails<Parameters>(job.attr("run"))](
                                  CUstream_st*, const Parameters& parameters) { call(parameters); },
                       .allowed = fatal_if_it_raises<bool, Parameters>(job.attr("allowed")),
                       .version = nb::cast<std::string>(job.attr("version"))};
  for (const auto& [name, values] : nb::cast<Space>(job.attr("space")))
    spec.parameters.push_back({name, values});
  return spec;
}

// A complex number is checked as its two parts.
Buffer buffer_of(const Array& array, Buffer::Use use) {
  const std::size_t parts = array.kind == 'c' ? 2 : 1;
  return {use,
          {array.data, array.elements() * parts, array.element_bytes / parts,
           array.kind == 'c' ? 'f' : array.kind}};
}

nb::dict tune(Context& context, nb::handle job, const std::vector<const Array*>& inputs,
              const std::vector<const Array*>& outputs, const std::vector<const Array*>& in_outs,
              nb::handle reference, nb::handle collect, const TuneOptions& options,
              const std::vector<std::pair<double, double>>& tolerances,
              const nb::callable& progress) {
  CallableSpec spec = spec_of(job);
  for (const Array* const array : outputs)
    spec.buffers.push_back(buffer_of(*array, Buffer::Use::output));
  for (const Array* const array : in_outs)
    spec.buffers.push_back(buffer_of(*array, Buffer::Use::in_out));
  for (const Array* const array : inputs)
    spec.buffers.push_back(buffer_of(*array, Buffer::Use::input));
  spec.reference = on_any_stream(reference);
  spec.collect = rejected_if_it_fails(collect);
  std::vector<BufferTolerance> own;
  own.reserve(tolerances.size());
  for (const auto& [relative, absolute] : tolerances) own.push_back({relative, absolute});
  return run_tuning(context, CallableOperation(spec), progress, [&](const Progress& shown) {
    return tune_callable(context, spec, options, shown, own);
  });
}

Parameters stored_winner(Context& context, nb::handle job) {
  const CallableSpec spec = spec_of(job);
  Parameters parameters;
  run_interruptibly([&] { parameters = tuned_parameters(context, spec); });
  return parameters;
}

}  // namespace

void bind_callables(nb::module_& module) {
  const nb::arg any = nb::arg();
  module.def("measure", &measure, any, any, nb::arg().none(), any, any, any);
  module.def("tune_callable", &tune, any, any, any, any, any, nb::arg().none(), any, any, any, any);
  module.def("tuned_parameters", &stored_winner);
}

}  // namespace tilewright::bindings
