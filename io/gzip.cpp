#include "io/gzip.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

std::string read_unpacked(const std::filesystem::path& path, std::size_t most_bytes) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), cause));
  };
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) refuse(std::generic_category().message(errno));

  std::string contents;
  std::array<char, 1 << 16> block{};
  // Another read after the end would make zlib 1.3.2 forget that the data was cut short.
  for (int count = 0;
       gzeof(file.get()) == 0 && (count = gzread(file.get(), block.data(), block.size())) > 0;) {
    contents.append(block.data(), count);
    if (contents.size() > most_bytes) refuse("it is over the limit of " + format_bytes(most_bytes));
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) refuse(std::generic_category().message(errno));
  if (status != Z_OK) refuse("its gzip data is damaged or cut short");
  return contents;
}

}  // namespace tilewright
