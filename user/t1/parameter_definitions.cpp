#include "user/t1/parameter_definitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "device/user_source.hpp"
#include "io/quantities.hpp"
#include "user/t1/declarations.hpp"

namespace tilewright {
namespace {

constexpr const char* wrapper_file = "tilewright/parameters.cuh";

/// The words in directives of those kinds.
std::set<std::string_view> words_in(const std::vector<SourceToken>& tokens,
                                    const std::set<std::string_view>& directives) {
  std::set<std::string_view> words;
  for (const SourceToken& token : tokens) {
    if (directives.contains(token.directive)) words.insert(token.text);
  }
  return words;
}

/// Whether the macro is one of those by which the toolkit's headers are meant to be configured.
bool configures_headers(const std::string& name) {
  return std::ranges::any_of(split("_ NDEBUG CUB_ THRUST_ CCCL_ CUDA_", ' '),
                             [&](const std::string& start) { return name.starts_with(start); });
}

/// Makes the directives apply only once the parameters exist. The macro `kernel_tuner` is defined
/// just before them, so it serves as the test.
void once_defined(std::string& directives) {
  if (!directives.empty()) directives = "#ifdef kernel_tuner\n" + directives + "#endif\n";
}

/// Through a using-directive, a name clashes with a global one only where it is used.
std::string in_scope(const std::string& declarations) {
  if (declarations.empty()) return "";
  return fmt::format(
      "namespace tilewright_parameters {{\n{}}}\nusing namespace tilewright_parameters;\n",
      declarations);
}

}  // namespace

std::string whole_text(const KernelSource& source) {
  std::string text = source.files.at(source.file);
  for (const auto& [path, hash] : source.headers) text += read_user_source(path) + '\n';
  return text;
}

std::string define_parameters(KernelSource& source, std::string_view text,
                              const python::Names& names) {
  const std::vector<SourceToken> tokens = source_tokens(text);
  const std::set<std::string> of_templates = template_parameter_names(tokens);
  const std::set<std::string_view> tested = words_in(tokens, {"if", "elif", "ifdef", "ifndef"});
  const std::set<std::string_view> in_pragmas = words_in(tokens, {"pragma"});
  const std::set<std::string_view> undefined = words_in(tokens, {"undef"});

  UserCode& user = source.user.value();
  std::string macros;
  std::string constants;
  std::string for_pragmas;
  for (const std::string& name : names.variables) {
    const std::vector<Value>& values = names.lists.at(name);
    const std::string value = std::string(value_prefix) + name;
    std::string constant = constant_declaration(name, value, values[0]);
    if (std::ranges::any_of(values, [&](const Value& other) {
          return constant_declaration(name, value, other) != constant;
        }))
      constant.clear();

    if (name.find("loop_unroll_factor") != std::string::npos) {
      macros += fmt::format("constexpr int {} = {};\n", name, value);  // As in Kernel Tuner.
    } else if (of_templates.contains(name) && !tested.contains(name)) {
      user.constants.insert(name);
      constants += constant;
    } else {
      user.parameters[name] = values.size() > 1;
      macros += fmt::format("#define {} {}\n", name, value);
      // Unlike NVRTC, nvcc expands no macro in `#pragma unroll`, and looks for a constant there.
      if (in_pragmas.contains(name)) for_pragmas += constant;
      if (configures_headers(name) || undefined.contains(name)) continue;
      user.hide_macros += fmt::format("#undef {}\n", name);
      user.restore_macros += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
    }
  }
  once_defined(user.hide_macros);
  once_defined(user.restore_macros);
  source.files[wrapper_file] = fmt::format(
      "#include <math.h>\ntypedef unsigned uint;\ntypedef unsigned short ushort;\n"
      "#define kernel_tuner 1\n{}{}#include \"{}\"\n",
      in_scope(constants), macros, source.file);
  source.file = wrapper_file;
  return for_pragmas.empty() ? "" : "#ifndef __CUDACC_RTC__\n" + in_scope(for_pragmas) + "#endif\n";
}

std::string constant_declaration(const std::string& name, const std::string& text,
                                 const Value& sample) {
  static const std::set<std::string> type_words = {
      "bool",   "char",   "short",  "int",     "long", "signed", "unsigned", "float",
      "double", "float2", "float4", "double2", "int2", "int4",   "uint2",    "uint4"};
  const std::string spelling = format_value(sample);
  if (!std::holds_alternative<std::string>(parse_value(spelling)) || spelling == "true" ||
      spelling == "false")
    return fmt::format("constexpr auto {} = {};\n", name, text);
  const bool is_type = std::ranges::all_of(
      split(spelling, ' '), [](const std::string& word) { return type_words.contains(word); });
  return is_type ? fmt::format("using {} = {};\n", name, text) : "";
}

}  // namespace tilewright
