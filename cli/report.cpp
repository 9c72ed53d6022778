#include <fmt/format.h>

#include <algorithm>

#include "cli/command.hpp"
#include "io/files.hpp"
#include "io/output_path.hpp"
#include "kernels/operations.hpp"
#include "runtime/explain.hpp"
#include "tilewright/error.hpp"
#include "tuner/report/page.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

struct ReportFlags {
  Text results;
  Text output;
  Text device;
  std::vector<std::string> bench_runs;
};

report::Facts facts_of(const MatrixOperation& operation, const Entry& winner) {
  const MatrixOperation::Description& about = operation.description();
  const Variant& won = operation.variant(winner.config.variant);
  DeviceInfo device = won.on_gpu() ? assumed_gpu() : describe_device(cpu_device);
  // The winner has run, so its GPU had the capability and the shared memory that it needs.
  device.capability = std::max(device.capability, won.least_capability);
  device.shared_bytes_per_block = std::numeric_limits<std::size_t>::max();
  // The report does not have a solve's matrix, but the stored shape is enough.
  const bool is_solve = &operation == &solve_operation() && winner.problem.shape.size() == 3 &&
                        std::ranges::min(winner.problem.shape) > 0;
  const Problem problem = (is_solve ? winner.problem : operation.complete(winner.problem, device))
                              .limited_by_default(winner.peak_bytes);
  report::Facts facts = {.work = operation.work(problem), .chunk = about.chunk_meaning};
  for (const Variant& variant : problem.streamed() ? about.tile_variants : about.variants)
    (variant.is_vendor_library() ? facts.peers : facts.variants).push_back(variant.name);

  double elements = 1;
  for (const std::int64_t side : problem.shape) elements *= static_cast<double>(side);
  if (is_solve) elements *= 2.0 / static_cast<double>(problem.shape[0]);
  facts.operations = facts.work.flops > 0 ? facts.work.flops : elements;
  if (!problem.streamed()) {
    facts.moved_bytes = facts.work.bytes;
  } else if (is_solve) {
    facts.moved_bytes = static_cast<double>(operation.resident_bytes(problem));
  } else if (admitted(operation.spaces(problem, device), winner.config)) {
    facts.moved_bytes = explain(operation, problem, winner.config).pcie_bytes;
  }
  return facts;
}

void require_no_results_at(const fs::path& output, const ReportFlags& flags) {
  for (const fs::path& name : {output, follow_links(output)}) {
    if (name.extension() != ".json" && name.extension() != ".jsonl") continue;
    throw InputError(fmt::format(
        "{} is a name for results, and the report is HTML: give -o another", name.string()));
  }
  std::vector<std::string> inputs = flags.bench_runs;
  if (flags.results) inputs.push_back(*flags.results);
  for (const std::string& input : inputs) {
    if (std::error_code absent; fs::equivalent(input, output, absent))
      throw InputError(fmt::format("{} is an input too: give -o another name", output.string()));
  }
}

void write_report(const ReportFlags& flags) {
  const fs::path output = flags.output.value_or("report.html");
  require_replaceable(output);
  require_no_results_at(output, flags);
  const fs::path results =
      flags.results ? fs::path(*flags.results)
                    : default_folder(describe_device(parse_device(flags.device.value_or(""))));
  const report::Findings findings = report::read_findings(
      results, {flags.bench_runs.begin(), flags.bench_runs.end()}, [](const Entry& winner) {
        try {
          return facts_of(find_matrix_operation(winner.problem.op), winner);
        } catch (const Error&) {
          return report::Facts();  // A user's own kernel, or function for map.
        }
      });
  replace_file(output, report::to_html(findings));
  // The stream may be standard output, where this line would become part of the page.
  if (!is_stream(output)) fmt::print("The report is in {}\n", output.string());
}

}  // namespace

Command report_command() {
  const auto flags = std::make_shared<ReportFlags>();
  return {
      "report",
      "Write one HTML page with the winners, their charts and the failures",
      {{"dir", &flags->results, "A best.json or its folder. Default: the device's, in your store"},
       {"-o,--output", &flags->output, "The file to write. Default: report.html"},
       {"--bench", &flags->bench_runs,
        "JSON from tilewright-bench, for its peers. Those in DIR/bench are read anyway"},
       {"--device", &flags->device, "Whose results: a GPU's number, or cpu"}},
      [flags] { write_report(*flags); }};
}

}  // namespace tilewright
