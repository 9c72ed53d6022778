#include "user/program/trace.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "io/files.hpp"
#include "user/program/kernel_name.hpp"

namespace tilewright::program {
namespace {

namespace fs = std::filesystem;

/// Outputs may be larger than the host's memory, so they are mapped and not read.
std::string_view map_file(const fs::path& path, Trace& trace) {
  std::error_code missing;
  const std::uintmax_t bytes = fs::file_size(path, missing);
  if (missing || bytes == 0) return {};
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* const start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) throw_system_error("map " + path.string());
  trace.mappings.emplace_back(static_cast<const char*>(start),
                              [start, bytes](const char* /*same*/) { munmap(start, bytes); });
  return {trace.mappings.back().get(), bytes};
}

/// Reads the records of one process.
class LogReader {
 public:
  LogReader(Trace& trace, std::string_view data) : trace_(trace), data_(data) {}

  void read(const fs::path& log) {
    std::ifstream file(log);
    for (std::string line; std::getline(file, line);) {
      std::istringstream fields(line);
      std::string record;
      fields >> record;
      if (record == "kernel") read_kernel(fields);
      if (record == "launch") read_launch(fields);
      if (record == "output") read_output(fields);
      if (record == "copy") read_copy(fields);
      if (record == "digest") read_digest(fields);
      if (record == "error") read_error(fields);
      if (record == "failure") std::getline(fields >> std::ws, trace_.failure);
      if (record == "busy" || record == "flushed") busy_ = record == "busy";
      if (!fields && !line.empty()) trace_.complete = false;  // The line was cut short.
    }
    if (busy_) trace_.complete = false;
    if (std::ranges::any_of(read_directly_, [&](std::uint64_t buffer) {
          return buffer == 0 || !copied_.contains(buffer);
        }))
      trace_.has_unseen_outputs = true;
  }

 private:
  void read_kernel(std::istream& fields) {
    std::uint64_t id = 0;
    std::string symbol;
    if (!std::getline(fields >> id >> std::ws, symbol)) return;
    const std::string name = demangled(symbol);
    const auto known = std::ranges::find(trace_.kernels, name, &TracedKernel::name);
    positions_[id] = known - trace_.kernels.begin();
    if (known == trace_.kernels.end()) trace_.kernels.push_back({name});
  }

  void read_launch(std::istream& fields) {
    std::uint64_t id = 0;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    int registers = 0;
    std::int64_t shared_bytes = 0;
    fields >> id >> start >> end >> registers >> shared_bytes;
    // CUPTI gives times of 0 for a kernel that had not finished.
    if (!fields || !positions_.contains(id) || start == 0 || end < start) {
      trace_.complete = false;
      return;
    }
    TracedKernel& kernel = trace_.kernels[positions_[id]];
    kernel.launches.emplace_back(start, end);
    kernel.registers = registers;
    kernel.shared_bytes = std::max(kernel.shared_bytes, shared_bytes);
  }

  void read_output(std::istream& fields) {
    std::uint64_t buffer = 0;
    std::uint64_t address = 0;
    std::string type;
    std::string where;
    fields >> buffer >> address >> type >> where;
    types_[buffer][address] = type;
    if (where == "host") read_directly_.insert(buffer);
  }

  /// A buffer may be an arena with arrays of several types, so only the pointers into the copied
  /// range count, and the nearest one before it. If they disagree, only equal bits will do.
  std::string type_at(std::uint64_t buffer, std::uint64_t source, std::uint64_t bytes) {
    const std::map<std::uint64_t, std::string>& pointers = types_[buffer];
    auto pointer = pointers.upper_bound(source);
    if (pointer != pointers.begin()) --pointer;
    std::set<std::string> types;
    for (; buffer != 0 && pointer != pointers.end() && pointer->first < source + bytes; ++pointer)
      types.insert(pointer->second);
    return types.empty() ? "unknown" : types.size() == 1 ? *types.begin() : "int";
  }

  void add_copy(TracedCopy copy, std::uint64_t offset, std::uint64_t bytes) {
    if (offset > data_.size() || bytes > data_.size() - offset || bytes == 0) {
      trace_.complete = false;
      return;
    }
    copy.bytes = data_.substr(offset, bytes);
    trace_.copies.push_back(std::move(copy));
  }

  void read_copy(std::istream& fields) {
    TracedCopy copy;
    std::uint64_t offset = 0;
    std::uint64_t buffer = 0;
    std::uint64_t width = 0;
    if (!(fields >> offset >> buffer >> copy.source >> copy.host >> width >> copy.pitch >>
          copy.rows))
      return;
    copy.type = type_at(buffer, copy.source, width * copy.rows);
    copied_.insert(buffer);
    add_copy(copy, offset, width * copy.rows);
  }

  void read_digest(std::istream& fields) {
    std::uint64_t offset = 0;
    if (fields >> offset) add_copy({.bytes = {}, .type = "digest"}, offset, sizeof(std::uint64_t));
  }

  void read_error(std::istream& fields) {
    CudaError error;
    fields >> error.code >> error.function >> error.name;
    if (std::ranges::count(trace_.errors, error) == 0) trace_.errors.push_back(error);
  }

  Trace& trace_;
  std::string_view data_;
  bool busy_ = false;
  std::map<std::uint64_t, std::size_t> positions_;  ///< Of each kernel's id, in the trace.
  std::map<std::uint64_t, std::map<std::uint64_t, std::string>> types_;  ///< By buffer and address.
  std::set<std::uint64_t> read_directly_;
  std::set<std::uint64_t> copied_;
};

}  // namespace

Trace read_trace(const fs::path& folder) {
  std::set<fs::path> logs;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".log") logs.insert(entry);
  }
  Trace trace;
  trace.processes = static_cast<int>(logs.size());
  for (const fs::path& log : logs)
    LogReader(trace, map_file(fs::path(log).replace_extension(".data"), trace)).read(log);
  std::erase_if(trace.kernels, [](const TracedKernel& kernel) { return kernel.launches.empty(); });
  std::ranges::stable_sort(
      trace.kernels, {}, [](const TracedKernel& kernel) { return kernel.launches.front().first; });
  return trace;
}

}  // namespace tilewright::program
