#include "device/nvcc.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "io/environment.hpp"
#include "io/quantities.hpp"

namespace tilewright {

namespace fs = std::filesystem;

fs::path find_nvcc() {
  const std::string chosen = environment_variable("CUDACXX");
  std::vector<fs::path> candidates;
  if (chosen.empty()) {
    // A toolkit's headers are in include/, or in targets/x86_64-linux/include/.
    fs::path toolkit = toolkit_headers().parent_path();
    if (toolkit.parent_path().filename() == "targets")
      toolkit = toolkit.parent_path().parent_path();
    candidates.push_back(toolkit / "bin/nvcc");
  }
  if (chosen.find('/') != std::string::npos) {
    candidates.emplace_back(chosen);
  } else {
    for (const std::string& folder : split(environment_variable("PATH"), ':')) {
      if (!folder.empty())
        candidates.push_back(fs::path(folder) / (chosen.empty() ? "nvcc" : chosen));
    }
  }
  for (const fs::path& path : candidates) {
    std::error_code missing;
    if (fs::is_regular_file(path, missing) && access(path.c_str(), X_OK) == 0)
      return fs::absolute(path);
  }
  throw InputError(fmt::format(
      "cannot find nvcc{}. Install the CUDA Toolkit, or conda-forge's cuda-nvcc and gxx, and put "
      "nvcc on the PATH or name it in CUDACXX",
      chosen.empty() ? "" : fmt::format(" at CUDACXX={}", chosen)));
}

}  // namespace tilewright
