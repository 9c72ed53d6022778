#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kernels/detail/matrix_workload.hpp"
#include "tuner/measure/timer.hpp"
#include "tuner/measure/workload.hpp"

namespace tilewright {

/// A job, and what a row reports of it once it has run.
struct Contender {
  Job job;
  std::function<std::string()> label{};
  std::function<std::size_t()> peak_bytes{};
  std::map<std::string, double> counters{};
  bool rounds_partial_sums = false;  ///< Then a GEMM is not exact even on whole numbers.
};

/// What a row is given when its turn comes.
struct Setting {
  const Operation& operation;
  const Problem& problem;
  Workload& workload;
  Device& device;
  Timer& timer;
  const std::string& configs;

  /// For an operation on matrices.
  const MatrixWorkload& matrices() const { return dynamic_cast<MatrixWorkload&>(workload); }
};

/// One benchmark of a case. Making the list costs nothing: only `prepare` allocates.
struct Row {
  std::string name;
  bool on_gpu;
  std::function<Contender(const Setting&)> prepare;
  bool checked = true;  ///< False if the job has no result, or `prepare` checks it.
  /// Later rows whose samples alternate with this one's.
  std::vector<Row> in_turn_with{};
};

/// As `to_string` has it, but a solve's shape is its matrix's name and the number of vectors.
std::string case_name(const Operation& operation, const Problem& problem);

/// Each variant that runs on the device `ladder`, the library call, and the peers that apply.
std::vector<Row> rows_of(const MatrixOperation& operation, const Problem& problem,
                         const DeviceInfo& ladder);
/// For resident data: the peer (cuBLAS for a GEMM, or else a copy) and the library call, whose
/// samples alternate.
std::vector<Row> rows_beside_a_peer(const Problem& problem, bool on_gpu);
/// For a user's kernel: its default configuration, and the tuned one.
std::vector<Row> rows_of_user_kernel();

}  // namespace tilewright
