#include "user/program/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "user/program/output_array.hpp"

namespace tilewright::program {
namespace {

/// Bytes that one copy, or one of its rows, brought to the host.
struct Piece {
  std::string_view bytes;
  const TracedCopy* copy;
  std::uint64_t host;
};

/// Pieces that belong together. Their values are judged as one, since the rounding that an element
/// is allowed depends on the size of the others.
using Array = std::vector<Piece>;

std::vector<Array> in_order_of_issue(const Trace& trace) {
  std::vector<Array> arrays;
  const TracedCopy* last = nullptr;
  for (const TracedCopy& copy : trace.copies) {
    const bool continues = last != nullptr && last->type == copy.type &&
                           (last->source + last->bytes.size() == copy.source ||
                            last->host + last->bytes.size() == copy.host);
    if (!continues) arrays.emplace_back();
    arrays.back().push_back({copy.bytes, &copy, copy.host});
    last = &copy;
  }
  return arrays;
}

/// Joins the pieces that are neighbours in host memory. Addresses differ from run to run, so the
/// arrays are ordered by their first copies.
void join_neighbours(const std::map<std::uint64_t, Piece>& by_address, std::vector<Array>& arrays) {
  const auto old_count = std::ssize(arrays);
  const Piece* last = nullptr;
  for (const auto& [address, piece] : by_address) {
    if (last == nullptr || last->host + last->bytes.size() != address ||
        last->copy->type != piece.copy->type)
      arrays.emplace_back();
    arrays.back().push_back(piece);
    last = &piece;
  }
  std::ranges::stable_sort(arrays.begin() + old_count, arrays.end(), {}, [](const Array& array) {
    return std::ranges::min(array, {}, &Piece::copy).copy;
  });
}

std::vector<Array> as_laid_out_on_the_host(const Trace& trace) {
  std::vector<Array> arrays;
  std::map<std::uint64_t, Piece> filled;
  for (const TracedCopy& copy : trace.copies) {
    const std::size_t width = copy.bytes.size() / copy.rows;
    for (std::uint64_t row = 0; row < copy.rows; ++row) {
      const Piece piece = {copy.bytes.substr(row * width, width), &copy,
                           copy.host + row * copy.pitch};
      const auto next = filled.lower_bound(piece.host + width);
      const bool overwrites =
          next != filled.begin() &&
          std::prev(next)->first + std::prev(next)->second.bytes.size() > piece.host;
      if (overwrites) {  // The host is done with what was there, so a new round begins.
        join_neighbours(filled, arrays);
        filled.clear();
      }
      filled.emplace(piece.host, piece);
    }
  }
  join_neighbours(filled, arrays);
  return arrays;
}

/// Reads the bytes of some arrays as one stream.
class ByteStream {
 public:
  explicit ByteStream(const std::vector<Array>& arrays) {
    for (const Array& array : arrays) {
      for (const Piece& piece : array) {
        // Pieces mostly follow each other in the data file too, and then need not be copied.
        if (!parts_.empty() && parts_.back().data() + parts_.back().size() == piece.bytes.data()) {
          parts_.back() = {parts_.back().data(), parts_.back().size() + piece.bytes.size()};
        } else {
          parts_.push_back(piece.bytes);
        }
      }
    }
  }

  /// There must be that many left. The view is valid until the next call.
  std::string_view take(std::size_t count) {
    joined_.clear();
    while (true) {
      const std::string_view part = parts_.at(next_).substr(0, count - joined_.size());
      parts_[next_].remove_prefix(part.size());
      if (parts_[next_].empty()) ++next_;
      if (part.size() == count) return part;
      joined_ += part;
      if (joined_.size() == count) return joined_;
    }
  }

 private:
  std::vector<std::string_view> parts_;
  std::size_t next_ = 0;
  std::string joined_;
};

std::size_t total_bytes(const auto& pieces) {
  std::size_t total = 0;
  for (const auto& piece : pieces) total += piece.bytes.size();
  return total;
}

bool kernels_mention(const Trace& trace, std::initializer_list<const char*> words) {
  return std::ranges::any_of(trace.kernels, [&](const TracedKernel& kernel) {
    return std::ranges::any_of(
        words, [&](const char* word) { return kernel.name.find(word) != std::string::npos; });
  });
}

// A pointer that reached its kernel inside a struct, as in CUB and cuBLAS, has no known type. Its
// data counts as floating point only if both a kernel's name and the values suggest that.
ArrayType type_of(const TracedCopy& copy, std::string_view bytes, const Trace& trace,
                  const std::string& given) {
  if (copy.type == "digest") return {"int", true};
  const bool is_real = given.find('f') != std::string::npos;
  if (!given.empty() && (!is_real || copy.type == "unknown" || copy.type == given))
    return {given, true};
  // A program has one --output-type, but may copy counts and indices too. Yet a kernel may also
  // move reals through an integer pointer, such as a uint4*.
  if (is_real && copy.type == "int" && (given.ends_with("16") || looks_like(given, bytes)))
    return {given};
  if (copy.type != "unknown") return {copy.type};
  if (kernels_mention(trace, {"double", "f64", "dgemm"}) && looks_like("f64", bytes))
    return {"f64"};
  if (kernels_mention(trace, {"float", "f32", "sgemm"}) && looks_like("f32", bytes)) return {"f32"};
  return {"int"};
}

std::optional<std::string> compare_arrays(const Trace& baseline, const std::vector<Array>& expected,
                                          const std::vector<Array>& actual,
                                          const std::string& given_type) {
  ByteStream wanted(expected);
  ByteStream got(actual);
  for (const Array& array : expected) {
    const std::string_view right = wanted.take(total_bytes(array));
    const std::string_view own = got.take(right.size());
    if (own == right) continue;
    const TracedCopy& copy = *array.front().copy;
    if (const std::optional<std::string> difference =
            first_difference(right, own, type_of(copy, right, baseline, given_type))) {
      return fmt::format(
          "in copy {} of {} to the host, {}", &copy - baseline.copies.data() + 1,
          baseline.copies.size(),
          copy.type == "digest" ? "of which only a hash is kept, the bits differ" : *difference);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> compare_outputs(const Trace& baseline, const Trace& candidate,
                                           const std::string& given_type) {
  if (total_bytes(candidate.copies) != total_bytes(baseline.copies)) {
    return fmt::format("it copied {} bytes to the host, where the baseline copied {}",
                       total_bytes(candidate.copies), total_bytes(baseline.copies));
  }
  std::optional<std::string> difference = compare_arrays(baseline, in_order_of_issue(baseline),
                                                         in_order_of_issue(candidate), given_type);
  if (!difference || !compare_arrays(baseline, as_laid_out_on_the_host(baseline),
                                     as_laid_out_on_the_host(candidate), given_type))
    return std::nullopt;
  return difference;
}

bool copies_only_zeros(const Trace& trace) {
  return std::ranges::all_of(trace.copies, [](const TracedCopy& copy) {
    return copy.bytes.find_first_not_of('\0') == std::string_view::npos;
  });
}

}  // namespace tilewright::program
