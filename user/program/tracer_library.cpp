#include "user/program/tracer_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "tilewright/error.hpp"
#include "tuner/worker/program.hpp"

namespace tilewright::program {
namespace {

constexpr const char* tracer_variable = "TILEWRIGHT_TRACER";

}  // namespace

bool has_own_tracer() { return std::getenv(tracer_variable) != nullptr; }

std::filesystem::path find_tracer() {
  const char* const own = std::getenv(tracer_variable);
  std::filesystem::path path =
      own != nullptr ? std::filesystem::absolute(own)
                     : find_worker_program().replace_filename("libtilewright-tracer.so");
  std::error_code missing;
  if (!std::filesystem::exists(path, missing)) {
    throw InputError(
        fmt::format("timing a program needs {}, which is built only where CUPTI is: install "
                    "cuda-cupti-dev from NVIDIA's packages or conda-forge, and build "
                    "Tilewright again",
                    path.string()));
  }
  if (dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    throw InputError(fmt::format(
        "timing a program needs CUPTI, which cannot be loaded ({}): install cuda-cupti from "
        "NVIDIA's packages or conda-forge, or add the toolkit's extras/CUPTI/lib64 to "
        "LD_LIBRARY_PATH",
        dlerror()));
  }
  return path;
}

}  // namespace tilewright::program
