#include "user/t1/kernel_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "device/user_options.hpp"
#include "device/user_source.hpp"
#include "user/t1/parameter_definitions.hpp"
#include "user/t1/signature.hpp"

namespace tilewright {
namespace {

constexpr std::size_t longest_name = 1024;

std::vector<std::string> texts_of(const Field& list) {
  std::vector<std::string> texts;
  for (const Field& item : list.items()) texts.push_back(item.text());
  return texts;
}

LaunchGeometry geometry_in_cuda(const T1File& file, const Shape& size) {
  if (file.is_cuda()) return {file, size};
  const Field language = file.kernel()["Language"];
  language.refuse(fmt::format("is {}, and only CUDA can be run: --dry-run and --replay still work",
                              language.text()));
}

std::vector<std::string> spelled_values(const python::Names& names) {
  std::vector<std::string> texts;
  for (const std::string& name : names.variables) {
    for (const Value& value : names.lists.at(name)) texts.push_back(format_value(value));
  }
  return texts;
}

}  // namespace

KernelFile::KernelFile(const T1File& file, const Shape& size, const std::optional<Config>& usual)
    : names_(file.names(size)), geometry_(geometry_in_cuda(file, size)) {
  const Field kernel = file.kernel();
  const std::filesystem::path path = file.resolve(kernel["KernelFile"].text());
  const UserOptions options = sort_options(texts_of(kernel["CompilerOptions"]));
  source_ = user_source(read_user_source(path), path, options.common, spelled_values(names_));
  UserCode& user = source_.user.value();
  user.nvcc_options = options.nvcc;
  const std::vector<std::string> types = texts_of(kernel["KernelTypeNames"]);
  source_.name =
      file.kernel_name() + (types.empty() ? "" : fmt::format("<{}>", fmt::join(types, ", ")));
  if (source_.name.empty() || source_.name.size() > longest_name)
    kernel["KernelName"].refuse("is empty, or too long");
  find_launch_macros();
  const std::string text = whole_text(source_);
  names_the_grid_ = text.find("this_grid") != std::string::npos;
  const std::string for_nvcc = define_parameters(source_, text, names_);

  Hash hash;
  geometry_.add_to(hash);
  hash_ = hash.add(source_hash(source_.files))
              .add(source_.name)
              .add(kernel["CompilerOptions"].dump())
              .hex();
  source_.files.at(source_.file).insert(0, for_nvcc);
  if (usual) {
    const KernelSource own = source(*usual);
    user.default_instance = {own.name, own.macros, own.probe};
  }

  record_ = {.name = source_.name,
             .file = path.filename(),
             .options = options.common,
             .formula = formula(file),
             .cluster = geometry_.cluster(),
             .cooperative = geometry_.is_cooperative(),
             .constants = {user.constants.begin(), user.constants.end()}};
  record_.options.insert(record_.options.end(), options.nvcc.begin(), options.nvcc.end());
}

void KernelFile::find_launch_macros() {
  for (const std::string& name :
       split("block_size_x block_size_y block_size_z grid_size_x grid_size_y grid_size_z", ' ')) {
    // Kernel Tuner defines these too. KTT does not, so its kernels may use them as variables.
    const bool used = source_.files.at(source_.file).find(name) != std::string::npos;
    if (used && geometry_.divides_problem() && !names_.lists.contains(name))
      launch_macros_.push_back(name);
  }
}

std::optional<LaunchFormula> KernelFile::formula(const T1File& file) const {
  std::optional<LaunchFormula> result = geometry_.formula(file);
  for (const std::string& name : launch_macros_) {
    if (result &&
        follows_the_size((name[0] == 'g' ? result->grid : result->block).at(name.back() - 'x')))
      return std::nullopt;
  }
  return result;
}

KernelSource KernelFile::source(const Config& config) const {
  KernelSource result = source_;
  for (const auto& [name, value] : config.values) {
    if (!names_.lists.contains(name)) continue;  // A streaming parameter, such as `streams`.
    // A tool that rewrites best.json may have turned 2.0 into 2.
    const bool lost_its_point = std::holds_alternative<std::int64_t>(value) &&
                                std::holds_alternative<double>(names_.lists.at(name).front());
    const std::string text = format_value(value) + (lost_its_point ? ".0" : "");
    result.macros[std::string(value_prefix) + name] = text;
    // --set may vary a parameter that the file gives one value.
    auto& macros = result.user.value().parameters;
    if (macros.contains(name) && value != names_.lists.at(name).front()) macros[name] = true;
    if (result.name.find('<') == std::string::npos) continue;
    result.name = std::regex_replace(result.name, std::regex("\\b" + name + "\\b"), text,
                                     std::regex_constants::format_sed);
  }
  try {
    for (const std::string& name : launch_macros_) {
      const Dimensions launch = dimensions(config);
      result.macros[name] =
          std::to_string((name[0] == 'g' ? launch.grid : launch.block).at(name.back() - 'x'));
    }
  } catch (const InputError&) {
    // The configuration then fails by itself, and the search goes on.
  }
  add_signature_probe(result);
  return result;
}

std::map<std::string, std::string> KernelFile::other_macros(const Config& config) const {
  std::map<std::string, std::string> macros = source(config).macros;
  std::erase_if(macros, [](const auto& macro) { return macro.first.starts_with(value_prefix); });
  macros["kernel_tuner"] = "1";
  for (const std::string& option : source_.options) {
    for (const std::string_view flag : {"-D", "--define-macro="}) {
      if (!option.starts_with(flag)) continue;
      const std::size_t equals = std::min(option.find('=', flag.size()), option.size());
      macros[option.substr(flag.size(), equals - flag.size())] =
          equals < option.size() ? option.substr(equals + 1) : "1";
    }
  }
  return macros;
}

}  // namespace tilewright
