#include "bench/streamed_kernels.hpp"

#include <algorithm>

#include "io/files.hpp"
#include "tilewright/kernel.hpp"
#include "user/streaming/choice.hpp"
#include "user/t1/workload.hpp"

namespace tilewright {
namespace {

std::string t1_path_of(const std::string& text) {
  return "examples/" + text.substr(0, text.find('/')) + ".json";
}

/// The public call, just as a user's program makes it, on the workload's buffers.
Contender stream_call(const Setting& setting) {
  const auto& user = dynamic_cast<const UserKernel&>(setting.operation);
  const ArgumentBuffers& buffers = dynamic_cast<const UserWorkload&>(setting.workload).buffers();
  const auto context =
      std::make_shared<Context>(ContextOptions{.device = setting.device.info().index,
                                               .memory_limit = setting.problem.memory_limit.value(),
                                               .configs = setting.configs});
  const TunedKernel kernel(*context, user.file().path(), setting.problem.shape);

  std::vector<detail::StreamArgument> arguments;
  for (std::size_t i = 0; i < user.arguments().size(); ++i) {
    const Argument& one = user.arguments()[i];
    const bool is_array = one.passing != Argument::Passing::scalar;
    if (one.passing == Argument::Passing::symbol || one.passing == Argument::Passing::both)
      kernel.set_constant(one.name, std::span(buffers.contents()[i].get(), one.bytes()));
    if (one.passing == Argument::Passing::symbol) continue;
    arguments.push_back({buffers.data(i), one.type.passed(is_array), is_array, false,
                         static_cast<std::size_t>(one.elements),
                         static_cast<std::size_t>(one.type.element_bytes())});
  }
  // The kernel is declared after its context, so that it is destroyed first.
  struct Call {
    std::shared_ptr<Context> context;
    TunedKernel kernel;
    Run run{};
  };
  const auto call = std::make_shared<Call>(Call{context, kernel});
  return {
      [call, arguments](Stream& /*stream*/) { call->run = call->kernel.stream_with(arguments); },
      [call] { return std::string(call->run.config); }, [call] { return call->run.peak_bytes; }};
}

Contender on_streams(const Setting& setting, std::int64_t streams) {
  const auto& [operation, problem, workload, device, timer, configs] = setting;
  const DeviceInfo& info = device.info();
  Config config = look_up_any(load_stores(configs, info), operation, problem, info,
                              problem.memory_limit.value())
                      .config;
  config = with_streams(config, streams, operation, problem, info);
  return {workload.job(config), [config] { return format_values(config); }};
}

}  // namespace

std::vector<std::string> ExampleCases::standard() {
  return {"stencil/f32/30000x30000/pinned@64MiB", "stencil/f32/30000x30000/pageable@256MiB",
          "softmax/f32/1000000x1024/pinned@64MiB", "sum/f32/2000000000/pinned@16MiB"};
}

bool ExampleCases::is_one(const std::string& text) {
  return example_files().contains(t1_path_of(text));
}

void ExampleCases::add(const std::string& text) {
  if (!folder_) {
    folder_.emplace("tilewright-examples-");
    for (const auto& [path, contents] : example_files())
      write_private_file(folder_->path() / path, contents);
  }
  Problem asked = parse_problem(text);
  const std::string name = to_string(asked);
  if (asked.dtype != "f32") throw InputError(asked.op + " has only the type f32");
  if (std::ranges::count(cases_, name, &Case::name) > 0) return;
  UserKernel kernel(T1File(folder_->path() / t1_path_of(text)), asked.shape);
  asked.dtype.clear();
  const Problem problem = kernel.complete(asked, {});
  cases_.push_back({name, std::move(kernel), problem});
}

std::vector<Row> rows_of_streamed_kernel(std::optional<std::int64_t> streams) {
  const Row tuned = {"tuned", true, stream_call};
  const auto link = [](const Setting& setting) { return Contender{setting.workload.ceiling()}; };
  std::vector<Row> rows = {{"link", true, link, false, {tuned}}, tuned};
  if (streams)
    rows.push_back({"streams", true, [count = *streams](const Setting& setting) {
                      return on_streams(setting, count);
                    }});
  return rows;
}

}  // namespace tilewright
