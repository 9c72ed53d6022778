#include "tilewright/context.hpp"

#include "kernels/runtime.hpp"

namespace tilewright {

Context::Context(const ContextOptions& options)
    : runtime_(std::make_unique<detail::Runtime>(options)) {}
Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

const std::string& Context::device_name() const { return runtime_->device().name; }
bool Context::is_gpu() const { return runtime_->device().is_gpu(); }

}  // namespace tilewright
