// Users' kernels on host data.
#pragma once

#include <deque>
#include <optional>

#include "bench/rows.hpp"
#include "io/temporary_folder.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {

/// The files of examples/ that are benchmarked, by their paths from the project's root.
const SourceFiles& example_files();

/// Cases such as "stencil/f32/30000x30000/pinned@64MiB", which name an example.
class ExampleCases {
 public:
  struct Case {
    std::string name;
    UserKernel kernel;
    Problem problem;
  };

  static std::vector<std::string> standard();
  static bool is_one(const std::string& text);

  /// Throws InputError. A case that is there already is not added again.
  void add(const std::string& text);
  const std::deque<Case>& all() const { return cases_; }

 private:
  std::optional<TemporaryFolder> folder_;  ///< The examples' files are written out here.
  std::deque<Case> cases_;
};

/// PCIe's own speed, and `TunedKernel::stream`, whose samples alternate. With a count of streams,
/// the tuned configuration also runs on that many.
std::vector<Row> rows_of_streamed_kernel(std::optional<std::int64_t> streams = {});

}  // namespace tilewright
