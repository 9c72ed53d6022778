#include "support/user_tuning.hpp"

#include <fmt/format.h>

#include "io/files.hpp"
#include "support/host_kernel.hpp"
#include "tuner/worker/serve.hpp"

namespace tilewright::test {
namespace {

const std::filesystem::path traps = TILEWRIGHT_SOURCE_DIR "/tests/cases/traps";

}  // namespace

void UserTuning::use_trap(const std::string& name) {
  document = Json::parse(read_file(traps / (name + ".json")));
  document["KernelSpecification"]["ProblemSize"] = {usual_size()};
  replace_file(scratch() / (name + ".cu"), read_file(traps / (name + ".cu")));
}

void UserTuning::use_kernel(const std::string& body, const std::string& values,
                            const std::string& globals) {
  use_trap("drops_tail");
  document["ConfigurationSpace"]["TuningParameters"][0]["Values"] = values;
  document["KernelSpecification"]["KernelFile"] = "k.cu";
  replace_file(scratch() / "k.cu", fmt::format(R"({}
    __global__ void k(int n, const float* x, float* y) {{
      const int i = blockIdx.x * 256 + threadIdx.x;
      for (int ms = 0; V == 1 && i == 0 && ms < 4; ++ms) __nanosleep(1000000);
      if (i >= n) return;
      {}
    }})",
                                               globals, body));
}

DeviceInfo UserTuning::device() {
  DeviceInfo info = describe_device(GetParam());
  if (!info.is_gpu()) info.capability = assumed_gpu().capability;  // For the compilers.
  return info;
}

UserKernel UserTuning::kernel(const Shape& size) {
  replace_file(scratch() / file, one_line(document));
  return UserKernel(T1File(scratch() / file), size, loaders_for(GetParam()));
}

Outcome UserTuning::tune(const Shape& size, const Selection& selection, const Problem& placed) {
  const UserKernel user = kernel(size);
  const WorkerOptions worker = {{"/proc/self/exe", "user-worker", scratch() / file,
                                 format_shape(user.problem().shape), std::to_string(GetParam())}};
  return Tuner(device(), {scratch() / "mine", worker})
      .tune(user, user.complete(placed, device()), selection, {}, [](const Outcome&) {});
}

Choice UserTuning::look_up_at(const Shape& size) {
  const UserKernel user = kernel(size);
  return look_up({{"mine", load_own_store(scratch() / "mine", device())}}, user, user.problem(),
                 device(), gib);
}

std::string UserTuning::verdict(const Outcome& outcome, std::int64_t value) {
  for (const Evaluation& one : outcome.evaluations) {
    if (one.config["V"] == value)
      return one.ok() ? "passed" : to_string(one.status) + ": " + one.reason;
  }
  return outcome.refusal ? outcome.refusal->message : "not evaluated";
}

void serve_user_kernel(const std::string& path, const std::string& size, int device) {
  const UserKernel user(T1File(path), parse_shape(size), loaders_for(device));
  serve_requests({&user});
}

}  // namespace tilewright::test
