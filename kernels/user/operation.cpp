#include "kernels/user/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/hash.hpp"
#include "kernels/user/workload.hpp"

namespace tilewright {
namespace {

Shape size_for(const T1File& file, const Shape& asked) {
  Shape own = file.problem_size();
  if (own.empty()) {
    own = {largest_buffer(file)};
    if (asked.empty() || asked == own) return own;
    file.kernel()["ProblemSize"].refuse(
        "is missing, so the size cannot be changed: add it, and use it in the other sizes");
  }
  if (asked.empty()) return own;
  if ((asked.size() != 1 && asked.size() != own.size()) || std::ranges::min(asked) < 1) {
    throw InputError(fmt::format("{} cannot have the size {}: give one like {}", file.kernel_name(),
                                 format_shape(asked), format_shape(own)));
  }
  return asked.size() == 1 ? Shape(own.size(), asked[0]) : asked;
}

bool needs_the_default(const Argument& argument) { return argument.checked && !argument.expected; }

}  // namespace

UserKernel::UserKernel(T1File file, const Shape& size)
    : file_(std::move(file)), size_(size_for(file_, size)), space_(file_.space(size_)) {}

const KernelFile& UserKernel::kernel_file() const {
  if (!kernel_file_) kernel_file_.emplace(file_, size_);
  return *kernel_file_;
}

const std::vector<Argument>& UserKernel::arguments() const {
  if (arguments_.empty()) arguments_ = read_arguments(file_, size_);
  return arguments_;
}

Problem UserKernel::complete(Problem asked, const DeviceInfo& /*device*/) const {
  if (asked.streamed() || asked.memory_limit ||
      (!asked.dtype.empty() && asked.dtype != problem().dtype)) {
    throw InputError(
        "a T1 file has its own types, and its data is on the device: leave out --dtype, --data, "
        "--streams and --memory-limit");
  }
  return problem();
}

std::string UserKernel::inputs_hash() const {
  if (!inputs_hash_.empty()) return inputs_hash_;
  Hash hash;
  if (std::ranges::any_of(arguments(), needs_the_default))
    hash.add(to_string(default_config(*this, problem(), {})));
  return inputs_hash_ = hash.add(hash_of(arguments())).hex();
}

std::string UserKernel::reference() const {
  return std::ranges::any_of(arguments(), needs_the_default) ? "default configuration"
                                                             : "given reference";
}

void UserKernel::require_runnable(const DeviceInfo& device) const {
  kernel_file();
  arguments();
  if (device.is_gpu()) return;
  throw InputError(fmt::format(
      "{} is CUDA code, so it needs an NVIDIA GPU: without one, use --dry-run or --replay",
      name()));
}

double UserKernel::distance(const Problem& wanted, const Problem& stored) const {
  if (stored.dtype != wanted.dtype || stored.shape.size() != wanted.shape.size()) return INFINITY;
  double total = 0;
  for (std::size_t i = 0; i < wanted.shape.size(); ++i) {
    total += std::abs(
        std::log2(static_cast<double>(wanted.shape[i]) / static_cast<double>(stored.shape[i])));
  }
  return total;
}

std::unique_ptr<Workload> UserKernel::workload(const Problem& /*problem*/, Device& device) const {
  require_runnable(device.info());
  return std::make_unique<UserWorkload>(*this, device);
}

}  // namespace tilewright
