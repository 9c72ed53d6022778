#include "bench/rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/cusparse.hpp"
#include "bench/errors.hpp"
#include "bench/peers.hpp"
#include "kernels/embedded.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "kernels/operations.hpp"
#include "kernels/solve/detail/operation.hpp"
#include "runtime/store/lookup.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright {
namespace {

Run call_transpose(Context& context, const Arguments& x, OptionalStream stream) {
  Run run;
  with_element(x.output().type.bytes, [&]<class T>(T) {
    run = transpose(context, typed<const T>(x[0]), typed<T>(x.output()), {stream});
  });
  return run;
}

Run call_transpose_inplace(Context& context, const Arguments& x, OptionalStream stream) {
  const ArrayArgument& out = x.output();
  Run run;
  with_element(out.type.bytes, [&]<class T>(T) {
    run = transpose_inplace<T>(context, {typed<T>(out).data, out.cols, out.rows}, {stream});
  });
  return run;
}

Run call_gemm(Context& context, const Arguments& arguments, std::string_view dtype,
              OptionalStream stream) {
  const GemmParams x = gemm_params(arguments);
  const auto call = [&]<class T>(T) {
    return gemm(context, typed<const T>(x.a), typed<const T>(x.b), typed<T>(x.c),
                {.alpha = x.alpha, .beta = x.beta, .stream = stream, .math = arithmetic_of(dtype)});
  };
  const int bytes = arguments.output().type.bytes;
  if (bytes == 2) return x.is_bf16 ? call(Bfloat16{}) : call(Half{});
  return bytes == 8 ? call(0.0) : call(0.0F);
}

Run call_map(Context& context, const Arguments& x, OptionalStream stream) {
  // The store files the built-in function's configurations under this file's name.
  static const MapFunction function = {kernel_files().at("kernels/map/function.cuh"), "f32.cu"};
  return map(context, function, static_cast<const std::array<float, 3>*>(x[0].data),
             static_cast<float*>(x.output().data), x.output().rows, {.stream = stream});
}

using PublicCall = std::function<Run(Context&, const Arguments&, OptionalStream)>;

PublicCall permute_call(const Problem& problem) {
  Shape permuted;
  for (const int axis : problem.axes) permuted.push_back(problem.shape[axis]);
  return [problem, permuted](Context& context, const Arguments& x, OptionalStream stream) {
    Run run;
    with_element(x.output().type.bytes, [&]<class T>(T) {
      run = permute<T>(context, {static_cast<const T*>(x[0].data), problem.shape},
                       {static_cast<T*>(x.output().data), permuted}, problem.axes, {stream});
    });
    return run;
  };
}

/// The operation's public call, just as a user's program makes it.
PublicCall public_call(const Operation& operation, const Problem& problem) {
  if (&operation == &permute_operation()) return permute_call(problem);
  if (&operation == &transpose_operation()) return call_transpose;
  if (&operation == &transpose_inplace_operation()) return call_transpose_inplace;
  if (&operation == &map_operation()) return call_map;
  if (&operation == &gemm_operation()) {
    return [dtype = problem.dtype](Context& context, const Arguments& x, OptionalStream stream) {
      return call_gemm(context, x, dtype, stream);
    };
  }
  if (const auto* const system = dynamic_cast<const detail::SolveOperation*>(&operation)) {
    return [system](Context& context, const Arguments& x, OptionalStream stream) {
      return solve(context, system->factors(), typed<const double>(x[0]), typed<double>(x.output()),
                   {.stream = stream});
    };
  }
  throw Error(fmt::format("the benchmark has no library call for {}: add one to bench/rows.cpp",
                          operation.name()));
}

Contender library_call(const Setting& setting) {
  const Problem& problem = setting.problem;
  // A limit would make the CPU stream data that it holds.
  const bool limited = problem.streamed() || setting.device.info().is_gpu();
  const auto context =
      std::make_shared<Context>(ContextOptions{.device = setting.device.info().index,
                                               .memory_limit = limited ? *problem.memory_limit : 0,
                                               .configs = setting.configs,
                                               .own_kernels_only = true});
  const auto run = std::make_shared<Run>();
  const Job job = [context, run, &x = setting.matrices().arguments(),
                   call = public_call(setting.operation, problem)](Stream& stream) {
    *run = call(*context, x, stream.handle());
  };
  return {job, [run] { return std::string(run->variant); }, [run] { return run->peak_bytes; }};
}

/// Runs the nearest stored winner that uses this variant, or else the variant's default.
Contender variant_row(const Setting& setting, const std::string& variant) {
  const auto& [operation, problem, workload, device, timer, configs] = setting;
  const DeviceInfo& info = device.info();
  const Choice choice = look_up(load_stores(configs, info), operation, problem, info,
                                *problem.memory_limit, {variant});
  const Config& config = choice.config;
  return {workload.job(config), [config] { return to_string(config); },
          [peak = operation.peak_bytes(problem, config)] { return peak; }};
}

Contender ceiling(const Setting& setting) { return {setting.workload.ceiling()}; }

}  // namespace

std::string case_name(const Operation& operation, const Problem& problem) {
  const auto* const system = dynamic_cast<const detail::SolveOperation*>(&operation);
  if (system == nullptr) return to_string(problem);
  const std::vector<std::string> parts = split(to_string(problem), '/');
  return fmt::format("{}/{}/{}x{}/{}", parts[0], parts[1], system->label(), problem.shape[2],
                     parts[3]);
}

std::vector<Row> rows_of(const MatrixOperation& operation, const Problem& problem,
                         const DeviceInfo& ladder) {
  const bool gpu_ladder = ladder.is_gpu();
  const MatrixOperation::Description& about = operation.description();
  const bool runs_on_host = !std::ranges::all_of(about.variants, &Variant::on_gpu);
  if (!gpu_ladder && !runs_on_host) return {};
  // On a larger GEMM the CPU, and the simple variants on host data, would be busy for minutes.
  const bool brief = operation.work(problem).flops <= 2.0 * 8192 * 8192 * 8192;

  std::vector<Row> rows;
  for (const Variant* variant : operation.variants_for(problem, ladder)) {
    if ((!brief && problem.streamed()) || variant->is_vendor_library()) continue;
    rows.push_back({variant->name, gpu_ladder, [variant](const Setting& setting) {
                      return variant_row(setting, variant->name);
                    }});
  }
  Row tuned = {"tuned", gpu_ladder, library_call};
  if (problem.streamed()) {
    // On a shared host, PCIe's speed drifts by a quarter within seconds, so the samples alternate.
    rows.push_back(
        {"link",
         gpu_ladder,
         [](const Setting& setting) { return Contender{setting.matrices().pcie_ceiling()}; },
         false,
         {tuned}});
  }
  const bool is_gemm = &operation == &gemm_operation();
  const Row cublas = {"cublas", true, cublas_peer};
  // The GPU's clock drops under a sustained load of GEMMs, so the samples alternate.
  if (is_gemm && gpu_ladder && cublas_has(problem)) tuned.in_turn_with = {cublas};
  const bool has_cusparse = problem.op == solve_operation().name() && !problem.streamed();
  const Row cusparse = {"cusparse", true, cusparse_peer, false};
  if (has_cusparse && gpu_ladder) tuned.in_turn_with = {cusparse};
  rows.push_back(tuned);

  if (!problem.streamed() && !is_gemm) rows.push_back({"copy", gpu_ladder, ceiling, false});
  if (!gpu_ladder) return rows;

  if (cublas_has(problem)) rows.push_back(cublas);
  if (has_cusparse) rows.push_back(cusparse);
  if (is_gemm && arithmetic_of(problem.dtype) == Math::split && !problem.streamed())
    rows.push_back({"errors", true, errors_of_split, false});
  if (is_gemm && problem.streamed() && element_bytes(problem.dtype) >= 4)
    rows.push_back({"cublasxt", true, cublasxt_peer});
  if (brief && runs_on_host) rows.push_back({"cpu", false, library_call});
  return rows;
}

std::vector<Row> rows_beside_a_peer(const Problem& problem, bool on_gpu) {
  const Row tuned = {"tuned", on_gpu, library_call};
  if (problem.op == "gemm") return {{"cublas", true, cublas_peer, true, {tuned}}, tuned};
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
