#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/command.hpp"
#include "tilewright/error.hpp"
#include "user/t1/draft.hpp"

namespace tilewright {
namespace {

struct InitFlags {
  Text source;
  Text kernel;
  Text nvcc_flags;
};

/// Gives each parameter and each argument one line, as a person would write them.
std::string laid_out(const Json& json, const std::string& indent = "") {
  if (!json.is_structured() || json.empty()) return one_line(json);
  const bool is_flat = std::ranges::none_of(json, &Json::is_structured);
  const std::string inner = indent + "  ";
  std::vector<std::string> members;
  for (const auto& member : json.items())
    members.push_back((json.is_object() ? one_line(member.key()) + ": " : "") +
                      laid_out(member.value(), inner));
  const std::string body =
      is_flat ? fmt::format("{}", fmt::join(members, ", "))
              : fmt::format("\n{}{}\n{}", inner, fmt::join(members, ",\n" + inner), indent);
  return json.is_object() ? "{" + body + "}" : "[" + body + "]";
}

}  // namespace

Command init_command() {
  const auto flags = std::make_shared<InitFlags>();
  return {
      "init",
      "Print a T1 file for a kernel, from its signature. Each \"_guess\" says what to check",
      {{"file", &flags->source, "The CUDA source"},
       {"--kernel", &flags->kernel, "The kernel's name, if the file has several"},
       {"--nvcc-flags", &flags->nvcc_flags, "What it needs to compile, such as '-Iinc -DFAST'"}},
      [flags] {
        if (!flags->source) throw InputError("no file was named: add one, such as kernel.cu");
        fmt::print("{}\n", laid_out(draft_t1(*flags->source, flags->kernel,
                                             flags->nvcc_flags.value_or(""))));
      }};
}

}  // namespace tilewright
