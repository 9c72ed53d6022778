#pragma once

#include <vector>

#include "kernels/map/operation.hpp"
#include "kernels/matrix_workload.hpp"

namespace tilewright {

/// Checks a map, bit for bit, against plain launches of its function with no pipeline.
class MapWorkload final : public MatrixWorkload {
 public:
  MapWorkload(const MapOperation& operation, const Problem& problem, Device& device);

  Job ceiling() override;
  std::optional<std::string> check(const Job& job, Stream& stream) override;

 private:
  void write_input(const std::string& sample);
  void launch_plainly(Stream& stream);

  Memory expected_;
  std::vector<bool> padding_;  ///< Which bytes of an output element the function leaves unwritten.
};

}  // namespace tilewright
