#include "cli/jobs/file_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "io/hash.hpp"
#include "io/shared_draft.hpp"
#include "io/stopwatch.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t least_host_limit = 64 * kib;

/// The lowest limit of any rank, since all must have the same plan.
std::size_t agree_on_host_limit(const FileOptions& options) {
  const std::size_t available =
      available_host_bytes() / options.communicator->position().local_size;
  std::size_t limit = options.host_limit.value_or(available / 4);
  if (limit < least_host_limit) {
    throw InputError(fmt::format("the host memory limit is too small: no job runs in under {}",
                                 exact_bytes(least_host_limit)));
  }
  // Linux overcommits memory and then kills the job, so the limit is cut to what is available.
  if (!options.planned_ranks)
    limit = std::min(limit, std::max(least_host_limit, available / 4 * 3));
  for (const std::string& other : options.communicator->gather("limit", std::to_string(limit)))
    limit = std::min<std::size_t>(limit, std::stoull(other));
  return limit;
}

void require_distinct(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  if (fs::equivalent(one, other, absent) ||
      fs::weakly_canonical(fs::absolute(one)) == fs::weakly_canonical(fs::absolute(other)))
    throw InputError(
        fmt::format("two outputs go to {}: give each a file of its own", other.string()));
}

void add_seconds(Loads& sum, const Loads& loads) {
  for (const Stage stage : stages) sum[stage].seconds += loads[stage].seconds;
}

}  // namespace

FileJob::FileJob(const FileOptions& options, fs::path output)
    : context_(options.context),
      communicator_(*options.communicator),
      topology_(find_topology(communicator_, "files", options.context.device)),
      host_limit_(agree_on_host_limit(options)),
      path_(std::move(output)),
      dry_run_(options.dry_run),
      shard_sizes_(options.planned_ranks.value_or(communicator_.size())) {
  if (communicator_.rank() == 0 && !path_.empty()) DraftFile::check(path_);
  protect(context_.configs);
}

const NpyFile& FileJob::open_output(const fs::path& path) {
  for (const auto& [other, lock] : locks_) require_distinct(other, path);
  std::optional<FileLock>& lock = locks_[path];
  if (communicator_.rank() == 0 && !dry_run_) lock.emplace(path);
  communicator_.gather("lock the output");
  const NpyFile& array = open(path);
  if (array.trailing_bytes > 0) {
    throw InputError(fmt::format(
        "{} has {} bytes after its array, which replacing it would lose: save the array in a file "
        "of its own",
        array.name, array.trailing_bytes));
  }
  return array;
}

void FileJob::protect(const fs::path& input, std::string_view cure) {
  protected_.emplace(input, cure);
  require_protected(path_);
}

void FileJob::require_protected(const fs::path& output) const {
  for (const auto& [input, cure] : protected_) {
    if (std::error_code absent; fs::equivalent(input, output, absent))
      throw InputError(fmt::format("the output {} is also an input: {}", output.string(), cure));
  }
}

void FileJob::add(Pass pass) {
  if (pass.plan->peak_bytes() > host_limit_) {
    throw InputError(
        fmt::format("the host memory limit is too small for these elements: give {} or more",
                    exact_bytes(pass.plan->peak_bytes())));
  }
  const std::vector<ShardSize> more = pass.shard_sizes(static_cast<int>(shard_sizes_.size()));
  for (std::size_t rank = 0; rank < more.size(); ++rank) {
    if (pass.compute || passes_.empty()) shard_sizes_[rank].blocks = more[rank].blocks;
    shard_sizes_[rank].read_bytes += more[rank].read_bytes;
    shard_sizes_[rank].written_bytes += more[rank].written_bytes;
  }
  passes_.push_back(std::move(pass));
}

void FileJob::add_on_device(Pass pass, std::unique_ptr<DeviceWork> work) {
  pass.compute = [this](const Arguments& tiles) { compute_on_device(tiles); };
  add(std::move(pass));
  device_pass_ = &passes_.back();
  work_ = std::move(work);
}

FileMatrix FileJob::output(const fs::path& path, const NpyHeader& header, const Matrix& shape,
                           Index element_bytes) {
  require_protected(path);
  for (const fs::path& other : output_paths()) require_distinct(other, path);
  if (communicator_.rank() == 0) DraftFile::check(path);
  if (path_.empty()) path_ = path;
  const std::string preamble = npy_preamble(header);
  files_.push_back({path, preamble.size() + header.data_bytes(), preamble});
  return {&files_.back().file, path, preamble.size(), shape.rows, shape.cols, element_bytes};
}

std::vector<fs::path> FileJob::output_paths() const {
  std::vector<fs::path> paths;
  for (const PlannedFile& planned : files_) {
    if (!planned.preamble.empty()) paths.push_back(planned.path);
  }
  return paths;
}

FileMatrix FileJob::scratch(const FileMatrix& like, Index strip_cols) {
  const fs::path beside = path_.empty() ? "tilewright" : path_;  // A job may only print its result.
  files_.push_back({beside, like.bytes()});
  return {&files_.back().file,
          "a scratch file beside " + beside.string(),
          0,
          like.rows,
          like.cols,
          like.element_bytes,
          strip_cols};
}

std::size_t FileJob::limit_to_divide(std::size_t bytes) const {
  if (shard_sizes_.size() == 1) return host_limit_;
  return std::clamp(bytes / shard_sizes_.size(), least_host_limit, host_limit_);
}

std::size_t FileJob::host_bytes() const {
  std::size_t most = 0;
  for (const Pass& pass : passes_) most = std::max(most, pass.plan->peak_bytes());
  return most;
}

double FileJob::disk_bytes() const {
  double total = 0;
  for (const ShardSize& size : shard_sizes_) total += size.bytes();
  return total;
}

double FileJob::least_disk_bytes() const {
  std::size_t total = 0;
  for (const PlannedFile& planned : files_)
    total += planned.preamble.empty() ? 0 : planned.bytes - planned.preamble.size();
  for (const NpyFile& input : inputs_) total += input.header.data_bytes();
  return std::min(static_cast<double>(total), disk_bytes());
}

// Given a limit, a runtime keeps its slots from tile to tile. The CPU needs none.
std::size_t FileJob::device_limit() const {
  if (context_.memory_limit != 0 || !device().is_gpu()) return context_.memory_limit;
  return std::max<std::size_t>(1,
                               default_memory_limit(free_bytes_of(device())) / topology_.sharers);
}

Explanation FileJob::explain() const {
  return work_->explain(*device_pass_, stores(), device(), device_limit());
}

void FileJob::compute_on_device(const Arguments& tiles) {
  Loads loads{};
  const Run run = work_->compute(tiles, runtime_.value(), loads);
  if (run_.variant.empty()) run_ = run;
  run_.peak_bytes = std::max(run_.peak_bytes, run.peak_bytes);
  add_seconds(device_loads_, loads);
}

void FileJob::require_one_plan() const {
  if (communicator_.size() == 1) return;
  Hash plan;
  for (const PlannedFile& planned : files_) plan.add(planned.preamble);
  for (const NpyFile& input : inputs_) plan.add(input.version.across_hosts());
  for (const Pass& pass : passes_) {
    plan.add(pass.plan->describe());
    for (const Scalar& scalar : pass.arguments().scalars)
      plan.add(std::to_string(std::bit_cast<long long>(scalar)));
  }
  if (uses_device()) plan.add(work_->identity());
  if (communicator_.gather("plan", plan.hex()).front() == plan.hex()) return;
  throw InputError(
      "its plan is not that of rank 0: give all ranks the same flags and the same shared files");
}

void FileJob::require_unchanged_inputs() const {
  for (const NpyFile& input : inputs_) {
    if (FileVersion::of(input.file).same_contents(input.version)) continue;
    throw InputError(
        fmt::format("{} was changed while it was read, so {} is not written: run again", input.name,
                    path_.empty() ? "the result" : path_.string()));
  }
}

Memory FileJob::take_memory() {
  const ShardSize& own = shard_sizes_[communicator_.rank()];
  // `explain` refuses a limit that is too small before any pass runs. Ranks that share a GPU must
  // all query its free memory before any of them allocates, and so they meet at the `gather`.
  if (uses_device()) {
    explain();
    context_.memory_limit = device_limit();
  }
  communicator_.gather("take memory");
  if (uses_device() && own.blocks > 0) {
    runtime_.emplace(context_, open_device(device()));
    const DeviceScope scope(device());
    try {
      return runtime_->device().allocate(host_bytes(), Place::pinned);
    } catch (const Error&) {
      // Some systems pin only so much. The tiles are then staged, like any pageable memory.
    }
  }
  return allocate_pageable(host_bytes());
}

Run FileJob::run(const std::function<void(double)>& progress) {
  const Stopwatch wall;
  require_one_plan();
  const Memory slots = take_memory();

  std::deque<SharedDraft> drafts;
  for (PlannedFile& planned : files_) {
    const auto use =
        planned.preamble.empty() ? SharedDraft::Use::scratch : SharedDraft::Use::output;
    drafts.emplace_back(communicator_, planned.path, use, planned.bytes, planned.file);
    if (communicator_.rank() == 0) write_all(planned.file, planned.preamble, planned.path);
  }

  std::mutex counting;
  double done = 0;
  const FileMatrix::Moved moved =
      [&, total = shard_sizes_[communicator_.rank()].bytes()](std::size_t bytes) {
        const std::scoped_lock lock(counting);
        progress((done += static_cast<double>(bytes)) / total);
      };
  Loads loads{};
  for (const Pass& pass : passes_) {
    if (&pass == device_pass_ && runtime_) work_->start(pass, *runtime_);
    const Writeback writeback = &pass == &passes_.back() ? Writeback::eager : Writeback::lazy;
    add_seconds(loads, pass.run({communicator_.rank(), communicator_.size()}, slots.get(),
                                writeback, moved));
    require_unchanged_inputs();
    if (&pass == device_pass_) work_->finish();
    for (SharedDraft& draft : drafts) draft.synchronize();
  }
  const Stopwatch flushing;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (!files_[i].preamble.empty()) drafts[i].publish(locks_[files_[i].path]);
  }
  loads[Stage::download].seconds += flushing.seconds();

  run_.seconds = wall.seconds();
  run_.bottleneck =
      to_string(run_.bottleneck.empty() ? Stage::compute : device_loads_.bottleneck());
  if (loads.bottleneck() == Stage::upload) run_.bottleneck = "disk read";
  if (loads.bottleneck() == Stage::download) run_.bottleneck = "disk write";
  return run_;
}

}  // namespace tilewright
