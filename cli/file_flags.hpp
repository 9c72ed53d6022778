// What the commands on `.npy` files share: their flags, and running and reporting a job.
#pragma once

#include "cli/flags.hpp"
#include "cli/jobs/jobs.hpp"
#include "cli/table.hpp"
#include "io/json.hpp"

namespace tilewright {

struct FileFlags {
  /// Adds what is particular to one command, to its table and to its JSON.
  using AddToReport = std::function<void(std::vector<Row>&, Json&)>;

  CommonFlags common;
  Text memory_limit;
  Text host_limit;
  Text configs;
  Text ranks;
  bool dry_run = false;

  void add_to(Command& command);
  FileOptions options(Communicator& communicator) const;
  /// Runs the job, or only explains it, and prints the result.
  void finish(FileJob& job, const AddToReport& more = {}) const;
};

}  // namespace tilewright
