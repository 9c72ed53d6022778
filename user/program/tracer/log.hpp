// The tracer's two files, which any thread may write to. See trace_format.hpp.
#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>

namespace tilewright::tracer {

/// Returns false if the files cannot be created.
bool open_log(const std::string& folder);

/// Nothing is buffered, because the program may die at any moment.
void write_lines(std::string_view lines);
void write_data(const void* bytes, std::size_t count, std::uint64_t offset);

template <class... Fields>
std::string line(std::string_view record, const Fields&... fields) {
  std::ostringstream text;
  text << record;
  ((text << ' ' << fields), ...);
  text << '\n';
  return text.str();
}

template <class... Fields>
void record(std::string_view name, const Fields&... fields) {
  write_lines(line(name, fields...));
}

}  // namespace tilewright::tracer
