#include "bench/rows.hpp"

#include <algorithm>

#include "bench/peers.hpp"
#include "kernels/embedded.hpp"
#include "kernels/operations.hpp"
#include "tilewright/tilewright.hpp"
#include "tuner/lookup.hpp"

namespace tilewright {
namespace {

template <class Real>
Run call_gemm(Context& context, const Operands& x, OptionalStream stream) {
  return gemm(context, typed<const Real>(x.a), typed<const Real>(x.b), typed<Real>(x.c),
              {.alpha = x.alpha, .beta = x.beta, .stream = stream});
}

Run call_map(Context& context, const Operands& x, OptionalStream stream) {
  // Under the name that the built-in function's configurations are filed by.
  static const MapFunction function = {kernel_files().at("kernels/map/function.cuh"), "f32.cu"};
  return map(context, function, static_cast<const std::array<float, 3>*>(x.a.data),
             static_cast<float*>(x.c.data), x.c.rows, {.stream = stream});
}

/// The public call, just as a user's program makes it.
Contender library_call(const Setting& setting) {
  const Problem& problem = setting.problem;
  // A limit would make the CPU stream data that it holds.
  const bool limited = problem.streamed() || setting.device.info().is_gpu();
  const auto context =
      std::make_shared<Context>(ContextOptions{.device = setting.device.info().index,
                                               .memory_limit = limited ? *problem.memory_limit : 0,
                                               .configs = setting.configs});
  const auto run = std::make_shared<Run>();
  const Job job = [context, run, &x = setting.matrices().operands(), operation = &setting.operation,
                   bytes = element_bytes(problem.dtype)](Stream& stream) {
    if (operation == &gemm_operation()) {
      *run = (bytes == 4 ? call_gemm<float> : call_gemm<double>)(*context, x, stream.handle());
      return;
    }
    if (operation == &map_operation()) {
      *run = call_map(*context, x, stream.handle());
      return;
    }
    with_element(bytes, [&]<class T>(T) {
      *run = operation == &transpose_operation()
                 ? transpose(*context, typed<const T>(x.a), typed<T>(x.c), {stream.handle()})
                 : transpose_inplace<T>(*context, {typed<T>(x.c).data, x.c.cols, x.c.rows},
                                        {stream.handle()});
    });
  };
  return {job, [run] { return std::string(run->variant); }, [run] { return run->peak_bytes; }};
}

/// With the tuned configuration if that is this rung's, and else with the rung's default.
Contender rung(const Setting& setting, const std::string& variant) {
  const auto& [operation, problem, workload, device, timer, configs] = setting;
  const DeviceInfo& info = device.info();
  Config config =
      look_up(load_stores(configs, info), operation, problem, info, *problem.memory_limit).config;
  if (config.variant != variant) config = candidates(operation, problem, info, {{variant}}).front();
  return {workload.job(config), [config] { return to_string(config); },
          [peak = operation.peak_bytes(problem, config)] { return peak; }};
}

Contender ceiling(const Setting& setting) { return {setting.workload.ceiling()}; }

}  // namespace

std::vector<Row> rows_of(const MatrixOperation& operation, const Problem& problem,
                         bool gpu_ladder) {
  const MatrixOperation::Description& about = operation.description();
  const bool runs_on_host = !std::ranges::all_of(about.variants, &Variant::on_gpu);
  if (!gpu_ladder && !runs_on_host) return {};
  // On a larger product the CPU, and the lower rungs on host data, would be busy for minutes.
  const bool brief = operation.work(problem).flops <= 2.0 * 8192 * 8192 * 8192;

  std::vector<Row> rows;
  for (const Variant* variant : operation.variants_for(problem, gpu_ladder)) {
    if (!brief && problem.streamed()) continue;
    rows.push_back({variant->name, gpu_ladder,
                    [variant](const Setting& setting) { return rung(setting, variant->name); }});
  }
  const Row tuned = {"tuned", gpu_ladder, library_call};
  if (problem.streamed()) {
    // On a shared host, the link's speed drifts by a quarter within seconds.
    rows.push_back({"link",
                    gpu_ladder,
                    [](const Setting& setting) { return Contender{setting.matrices().link()}; },
                    false,
                    {tuned}});
  }
  rows.push_back(tuned);

  const bool is_gemm = &operation == &gemm_operation();
  if (!problem.streamed() && !is_gemm) rows.push_back({"copy", gpu_ladder, ceiling, false});
  if (!gpu_ladder) return rows;

  if (cublas_has(problem)) rows.push_back({"cublas", true, cublas_peer});
  if (is_gemm && problem.streamed()) rows.push_back({"cublasxt", true, cublasxt_peer});
  if (brief && runs_on_host) rows.push_back({"cpu", false, library_call});
  return rows;
}

std::vector<Row> rows_beside_a_copy(bool on_gpu) {
  const Row tuned = {"tuned", on_gpu, library_call};
  return {{"copy", on_gpu, ceiling, false, {tuned}}, tuned};
}

std::vector<Row> rows_of_user_kernel() {
  const auto row = [](bool tuned) {
    return Row{tuned ? "tuned" : "default", true, [tuned](const Setting& setting) {
                 const DeviceInfo& info = setting.device.info();
                 const Config config =
                     look_up(tuned ? load_stores(setting.configs, info) : std::vector<NamedStore>(),
                             setting.operation, setting.problem, info, info.total_bytes)
                         .config;
                 return Contender{setting.workload.job(config),
                                  [config] { return format_values(config); }};
               }};
  };
  return {row(false), row(true)};
}

}  // namespace tilewright
