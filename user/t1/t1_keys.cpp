#include "user/t1/t1_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <utility>

#include "io/quantities.hpp"

namespace tilewright {
namespace {

struct Section {
  std::string_view path;
  std::string_view keys;  ///< Those of the T1 schema, of Kernel Tuner and KTT, and our own.
  bool open;              ///< Whether other tools add keys of their own here.
};

constexpr std::array<Section, 18> sections = {{
    {"", "ConfigurationSpace KernelSpecification Budget Search General BenchmarkConfig", true},
    {"Budget", "Type BudgetValue", false},
    {"ConfigurationSpace", "TuningParameters Conditions", false},
    {"ConfigurationSpace.TuningParameters", "Name Type Values Default", false},
    {"ConfigurationSpace.Conditions", "Expression Parameters Name", false},
    {"KernelSpecification",
     "Language KernelName KernelFile KernelTypeNames CompilerOptions ProblemSize GlobalSize "
     "GlobalSizeType LocalSize GridDivX GridDivY GridDivZ SharedMemory Arguments "
     "ReferenceArguments ReferenceKernel SplitGrid Cooperative ClusterSize Unchecked Work Device "
     "Profiling SimulationInput Stream Misc BenchmarkName BenchmarkPath SharedMemoryOriginal",
     true},
    {"KernelSpecification.GlobalSize", "X Y Z", false},
    {"KernelSpecification.LocalSize", "X Y Z", false},
    {"KernelSpecification.ClusterSize", "X Y Z", false},
    {"KernelSpecification.ReferenceKernel",
     "KernelName KernelFile KernelTypeNames CompilerOptions GlobalSize LocalSize GridDivX GridDivY "
     "GridDivZ SharedMemory SplitGrid ClusterSize Cooperative ValidationMethod ValidationThreshold "
     "AbsoluteThreshold",
     false},
    {"KernelSpecification.ReferenceKernel.GlobalSize", "X Y Z", false},
    {"KernelSpecification.ReferenceKernel.LocalSize", "X Y Z", false},
    {"KernelSpecification.SplitGrid", "Axis RowsPerBlock", false},
    {"KernelSpecification.ReferenceKernel.SplitGrid", "Axis RowsPerBlock", false},
    {"KernelSpecification.Arguments.Split", "RowSize Halo", false},
    {"KernelSpecification.Work", "Flops Bytes", false},
    {"KernelSpecification.Arguments",
     "Name Type TypeSize Size MemoryType MemType AccessType Output FillType FillValue DataSource "
     "RandomSeed Split Reduce",
     false},
    {"KernelSpecification.ReferenceArguments",
     "Name TargetName Type TypeSize Size FillType FillValue DataSource RandomSeed ValidationMethod "
     "ValidationThreshold AbsoluteThreshold",
     false},
}};

/// A key that contains one of these words is meant to affect the result, so it must not be ignored.
constexpr std::string_view telling_words =
    "constraint restriction reference argument compiler template shared cluster cooperative";

/// In lower case, with letters and digits alone.
std::string folded(const std::string& key) {
  std::string letters;
  for (const unsigned char letter : key.substr(0, 100)) {
    if (std::isalnum(letter) != 0) letters += static_cast<char>(std::tolower(letter));
  }
  return letters;
}

std::size_t edit_distance(const std::string& one, const std::string& other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t changed = diagonal + (letter == other[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({changed, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// Detects a typo, or the start of a long key, as "References" is of "ReferenceArguments".
bool resembles(const std::string& typed, const std::string& known) {
  constexpr std::size_t telling_start = 7;
  const std::string one = folded(typed);
  const std::string other = folded(known);
  const std::string singular = one.substr(0, one.size() - (one.ends_with('s') ? 1 : 0));
  return edit_distance(one, other) <= other.size() / 4 ||
         (singular.size() >= telling_start && other.starts_with(singular));
}

bool is_note(const std::string& key) {
  return key.find_first_of("_$#/") == 0 || folded(key).starts_with("comment") ||
         folded(key).starts_with("note") || folded(key) == "description";
}

void require_known(const Field& object, const std::string& key, const Section& section) {
  const std::vector<std::string> known = split(section.keys, ' ');
  const Field value = object[key];
  const bool says_nothing = value.dump().empty() || value.dump() == "[]";
  if (std::ranges::count(known, key) > 0 || is_note(key) || says_nothing) return;

  // Among keys that only start alike, the first in the list is the likeliest.
  const std::string nearest = std::ranges::min(known, {}, [&](const std::string& one) {
    return std::pair(!resembles(key, one),
                     std::min<std::size_t>(edit_distance(folded(key), folded(one)), 4));
  });
  if (resembles(key, nearest)) value.refuse("is not a key of T1: write " + nearest);
  for (const Section& other : sections) {
    // A short key, such as Name or Type, may well mean something else here.
    if (key.size() <= 6 || other.path.empty()) continue;
    for (const std::string& elsewhere : split(other.keys, ' ')) {
      if (resembles(key, elsewhere) && !elsewhere.starts_with("Benchmark"))
        value.refuse(fmt::format("is not read there: {} belongs in {}", elsewhere, other.path));
    }
  }
  const auto is_in_it = [&](const std::string& word) {
    return folded(key).find(word) != std::string::npos;
  };
  if (!section.open || std::ranges::any_of(split(telling_words, ' '), is_in_it)) {
    value.refuse(fmt::format("is not a key of T1: use one of {}, or start it with _ for a note",
                             section.keys));
  }
}

}  // namespace

void require_known_keys(const Field& root) {
  for (const Section& section : sections) {
    std::vector<Field> objects = {root};
    for (const std::string& step : split(section.path, '.')) {
      if (step.empty()) continue;
      for (const Field& outer : std::exchange(objects, {})) {
        for (const Field& inner : outer[step].items()) objects.push_back(inner);
      }
    }
    for (const Field& object : objects) {
      for (const std::string& key : object.keys()) require_known(object, key, section);
    }
  }
}

}  // namespace tilewright
