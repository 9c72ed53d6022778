#include "cli/file_flags.hpp"

#include <fmt/format.h>

#include "cli/explanation.hpp"
#include "cli/file_shards.hpp"
#include "cli/progress.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr int most_ranks = 1 << 16;

/// A command's output, as a table and as JSON.
struct Report {
  std::vector<Row> rows;
  Json json;
};

void explain(const FileJob& job, Report& report) {
  if (job.uses_device()) {
    const Explanation explanation = job.explain();
    const Room room = {job.device(), free_bytes_of(job.device())};
    for (const Row& row : rows_of(explanation, room)) report.rows.push_back(row);
    report.json.update(json_of(explanation, room));
  }
  report.json["passes"] = Json::array();
  for (const Pass& pass : job.passes()) {
    const std::string text = fmt::format("{}: {}", pass.purpose, pass.plan->describe());
    report.rows.push_back({report.json["passes"].empty() ? "passes on files" : "", text});
    report.json["passes"].push_back(text);
  }
  report.rows.push_back({"disk moves", format_traffic(job.disk_bytes(), job.least_disk_bytes())});
  report.json["least_disk_bytes"] = job.least_disk_bytes();
}

void run(FileJob& job, Report& report) {
  Run done;
  {
    ProgressBar bar(1);
    const std::string name = job.output_path().empty() ? job.passes().back().purpose
                                                       : job.output_path().filename().string();
    done = job.run([&](double fraction) {
      // The shards are even, so rank 0's progress stands for all.
      if (job.communicator().rank() != 0) return;
      bar.show(fraction, [&] { return fmt::format("{:.0f}% of {}", 100 * fraction, name); });
    });
  }
  done.peak_bytes = gather_ranks(job, done, report.json);
  for (const std::filesystem::path& path : job.output_paths())
    report.rows.push_back({"wrote", path});
  report.rows.push_back({"time", format_milliseconds(1e3 * done.seconds)});
  report.rows.push_back({"bottleneck", std::string(done.bottleneck)});
  report.json.update({{"seconds", done.seconds},
                      {"peak_bytes", done.peak_bytes},
                      {"bottleneck", done.bottleneck}});
  if (!job.uses_device()) return;
  report.rows.push_back(config_row(done));
  report.rows.push_back({"peak memory", format_bytes(done.peak_bytes)});
  report.json.update(
      {{"variant", done.variant}, {"match", to_string(done.match)}, {"stale", done.stale}});
}

}  // namespace

void FileFlags::add_to(Command& command) {
  command.add(
      {{"--memory-limit", &memory_limit,
        "Device memory to use, such as 256MiB. Default: 80% of what is free"},
       {"--host-memory-limit", &host_limit,
        "Host memory for tiles of the files. Default: a quarter of what is available"},
       configs_option(configs),
       {"--dry-run", &dry_run, "Only show the plan"},
       {"--ranks", &ranks, "With --dry-run: as tilewright-mpi would divide it among this many"}});
  common.add_to(command);
}

FileOptions FileFlags::options(Communicator& communicator) const {
  FileOptions result = {{parse_device(common.device.value_or("")),
                         memory_limit ? parse_bytes(*memory_limit) : 0, configs.value_or("")}};
  if (host_limit) result.host_limit = parse_bytes(*host_limit);
  result.communicator = &communicator;
  result.dry_run = dry_run;
  if (ranks) {
    const std::int64_t count = parse_integer(*ranks);
    if (!dry_run)
      throw InputError("--ranks is for --dry-run alone: start ranks with mpirun or srun");
    if (count < 1 || count > most_ranks)
      throw InputError(fmt::format("--ranks is {}: give 1 to {}", count, most_ranks));
    result.planned_ranks = static_cast<int>(count);
  }
  return result;
}

void FileFlags::finish(FileJob& job, const AddToReport& more) const {
  if (dry_run && job.communicator().rank() != 0) return;
  const DeviceInfo device = job.uses_device() ? job.device() : describe_device(cpu_device);
  Report report = {{{"device", device.is_gpu() == job.device().is_gpu()
                                   ? common.device_line(device)
                                   : device.name + ", because the GPU would have nothing to add"}},
                   {{"device", device.name},
                    {"peak_bytes", 0},
                    {"seconds", 0},
                    {"host_bytes", job.host_bytes()},
                    {"disk_bytes", job.disk_bytes()}}};
  describe_shards(job, report.rows, report.json);
  dry_run ? explain(job, report) : run(job, report);
  if (job.communicator().rank() != 0) return;
  report.rows.push_back({"host memory", format_bytes(job.host_bytes())});
  if (more) more(report.rows, report.json);
  if (common.json) {
    fmt::print("{}", indented(report.json));
  } else {
    print_table(report.rows);
  }
}

}  // namespace tilewright
