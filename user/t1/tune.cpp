#include "device/gpu_monitor.hpp"
#include "runtime/runtime.hpp"
#include "tuner/worker/program.hpp"
#include "user/library_tuning.hpp"
#include "user/t1/operation.hpp"
#include "user/t1/spec_to_t1.hpp"

namespace tilewright {

TuneResult tune(Context& context, const KernelSpec& spec,
                const std::vector<KernelArgument>& arguments, const TuneOptions& options) {
  const std::filesystem::path program = find_worker_program();
  const DeviceInfo& device = detail::Runtime::of(context).device().info();
  const Json document = to_t1(spec, arguments, options);
  const UserKernel kernel(T1File(document, "the KernelSpec"));
  Problem asked;
  if (options.data != TuneOptions::Data::device) {
    asked.data = options.data == TuneOptions::Data::pinned ? Place::pinned : Place::pageable;
    asked.memory_limit = detail::Runtime::of(context).users_limit();
  }
  const Problem problem = kernel.complete(asked, device);
  kernel.require_runnable(device);

  const MemoryFile for_workers(one_line(document));
  const WorkerOptions worker = {.command = {program, "--kernel-spec=" + for_workers.path()},
                                .own_processes = has_context(device) ? 2 : 1};
  return result_of(
      tune_into_store(context, kernel, problem, worker, options, [](const Outcome&) {}));
}

}  // namespace tilewright
