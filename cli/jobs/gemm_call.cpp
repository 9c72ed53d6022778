#include "cli/jobs/device_work.hpp"
#include "cli/jobs/file_job.hpp"
#include "device/host_threads.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "kernels/gemm/detail/panel_carry.hpp"
#include "kernels/operations.hpp"

namespace tilewright {
namespace {

class GemmCall final : public DeviceWork {
 public:
  explicit GemmCall(std::string dtype)
      : multiply_(library_call(borrowed(gemm_operation()), std::move(dtype))) {}

  Explanation explain(const Pass& pass, const std::vector<NamedStore>& stores,
                      const DeviceInfo& device, std::size_t limit) const override {
    return multiply_->explain(pass, stores, device, limit);
  }

  std::string identity() const override { return multiply_->identity(); }

  // The only sums in a plan for files are coarse parts, and those stay in host memory.
  Run compute(const Arguments& tiles, detail::Runtime& runtime, Loads& loads) override {
    Arguments operands = {tiles[gemm_a], tiles[gemm_b], tiles[gemm_c]};
    operands.scalars = tiles.scalars;
    const Run run = multiply_->compute(operands, runtime, loads);
    if (tiles.size() > gemm_sums) {
      const OpenMpScope threads;
      carry_on_host(gemm_params(tiles));
    }
    return run;
  }

 private:
  std::unique_ptr<DeviceWork> multiply_;
};

}  // namespace

std::unique_ptr<DeviceWork> gemm_call(std::string dtype) {
  return std::make_unique<GemmCall>(std::move(dtype));
}

}  // namespace tilewright
