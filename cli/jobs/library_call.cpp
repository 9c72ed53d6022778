#include "cli/jobs/device_work.hpp"

namespace tilewright {
namespace {

class LibraryCall final : public DeviceWork {
 public:
  LibraryCall(std::shared_ptr<const MatrixOperation> operation, std::string dtype)
      : operation_(std::move(operation)), dtype_(std::move(dtype)) {}

  Explanation explain(const Pass& pass, const std::vector<NamedStore>& stores,
                      const DeviceInfo& device, std::size_t limit) const override {
    const auto explained = [&](const Arguments& shapes, bool reads_output) {
      const Problem problem = {operation_->name(),
                               dtype_,
                               operation_->shape_of(shapes),
                               limit == 0 ? Place::device : Place::pinned,
                               limit,
                               Objective::time,
                               operation_->axes_of(shapes)};
      return tilewright::explain(*operation_, problem,
                                 look_up(stores, *operation_, problem, device, limit).config,
                                 reads_output);
    };
    const Plan& plan = *pass.plan;
    const Arguments& whole = pass.arguments();
    const Arguments tile = plan.tile_shapes();
    const Explanation at_once = explained(whole, whole.reads_output());
    Explanation result = explained(tile, whole.reads_output() || plan.reduces());
    result.resident_bytes = at_once.resident_bytes;
    result.pcie_bytes *= plan.work_in(whole) / plan.work_in(tile);
    result.least_pcie_bytes = at_once.least_pcie_bytes;
    return result;
  }

  std::string identity() const override {
    std::string text = dtype_;
    for (const Variant& variant : operation_->description().variants)
      text += operation_->source_hash({variant.name, {}});
    return text;
  }

  Run compute(const Arguments& tiles, detail::Runtime& runtime, Loads& loads) override {
    const Run run = runtime.run(*operation_, dtype_, tiles, {});
    loads = runtime.loads();
    return run;
  }

 private:
  std::shared_ptr<const MatrixOperation> operation_;
  std::string dtype_;
};

}  // namespace

std::unique_ptr<DeviceWork> library_call(std::shared_ptr<const MatrixOperation> operation,
                                         std::string dtype) {
  return std::make_unique<LibraryCall>(std::move(operation), std::move(dtype));
}

}  // namespace tilewright
