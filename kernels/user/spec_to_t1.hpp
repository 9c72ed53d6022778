// The C++ interface describes a problem as a T1 file would, so that both take one path from there.
#pragma once

#include "io/files.hpp"
#include "tilewright/kernel.hpp"
#include "tuner/json.hpp"

namespace tilewright {

/// A file with no name, which our other processes can open for as long as it lasts.
class MemoryFile {
 public:
  MemoryFile() = default;
  explicit MemoryFile(std::string_view contents);

  /// Empty if there is no file.
  const std::string& path() const { return path_; }

 private:
  Descriptor file_;
  std::string path_;
};

struct detail::ArgumentCopy {
  Passing passing;
  std::string name;
  Bytes shape;  ///< Without its data.
  MemoryFile initial;
  MemoryFile expected;
};

Json to_t1(const KernelSpec& spec, const std::vector<KernelArgument>& arguments = {},
           const TuneOptions& options = {});

}  // namespace tilewright
