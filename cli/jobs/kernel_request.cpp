#include "cli/jobs/kernel_request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/jobs/problem_size.hpp"
#include "device/compiler.hpp"
#include "user/t1/buffers.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

using Given = std::map<std::string, std::string>;

std::string name_of(const Field& argument, std::size_t position) {
  return argument["Name"].text(fmt::format("argument {}", position + 1));
}

Given given_values(const KernelRequest& request, const std::vector<std::string>& known) {
  Given given;
  for (const std::string& text : request.arguments) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || equals + 1 == text.size())
      throw InputError(
          fmt::format("--arg {} is not NAME=VALUE, such as in=a.npy or scale=2", text));
    const std::string name = text.substr(0, equals);
    if (std::ranges::count(known, name) == 0) {
      throw InputError(fmt::format("{} has no argument {}: it has {}", request.t1_file.string(),
                                   name, fmt::join(known, ", ")));
    }
    if (!given.emplace(name, text.substr(equals + 1)).second)
      throw InputError(fmt::format("--arg gives {} twice", name));
  }
  return given;
}

void replace_fill(Json& argument) {
  for (const char* key : {"FillType", "FillValue", "DataSource"}) argument.erase(key);
}

/// Edits the T1 document, so that it says what this run does with each argument.
class Resolver {
 public:
  Resolver(const KernelRequest& request, FileJob& job)
      : request_(request),
        job_(job),
        document_(read_typed_json(request.t1_file)),
        file_(document_, request.t1_file) {
    job.protect(request.t1_file);
    std::vector<std::string> names;
    for (std::size_t at = 0; const Field& field : file_.kernel()["Arguments"].items()) {
      Json& list = document_["KernelSpecification"]["Arguments"];
      Json& json = list.is_array() ? list[at++] : list;
      if (field["MemoryType"].text() == "Local") continue;
      names.push_back(name_of(field, names.size()));
      arguments_.push_back({names.back(), field, &json});
    }
    given_ = given_values(request, names);
  }

  RequestedKernel resolve() {
    const UserKernel original(file_, request_.size, request_.loaders);
    const std::vector<DeclaredArray> arrays = bound_arrays(original);
    for (const Entry& argument : arguments_) {
      const auto array = std::ranges::find(arrays, argument.name, &DeclaredArray::name);
      if (argument.field["MemoryType"].text() == "Scalar") {
        take_scalar(argument);
      } else {
        take_array(argument,
                   array == arrays.end() ? DeclaredArray{argument.name, Use::read} : *array);
      }
    }
    const Shape size = problem_size_for(file_, inputs_, request_.size);
    // Nothing is compared with a reference here, and its files need not exist.
    Json& kernel = document_["KernelSpecification"];
    for (const char* key : {"ReferenceArguments", "ReferenceKernel"}) kernel.erase(key);
    kernel["Unchecked"] = true;
    return {UserKernel(T1File(document_, request_.t1_file), size, request_.loaders), files_};
  }

 private:
  struct Entry {
    std::string name;
    Field field;  ///< As the file has it.
    Json* json;   ///< In the document that is edited.
  };

  /// Compiles the kernel, since only its signature tells which arrays are const.
  std::vector<DeclaredArray> bound_arrays(const UserKernel& kernel) const {
    SlabLayout layout = kernel.declared_layout();
    const KernelSource usual = kernel.kernel_file().source(kernel.reference_author());
    try {
      layout.bind(read_signature(compile(usual, capability_to_compile_for(job_.device())).probe));
    } catch (const CompileError& error) {
      throw InputError(error.what());
    }
    return layout.arrays;
  }

  void take_scalar(const Entry& argument) {
    if (!given_.contains(argument.name)) return;
    const std::string& text = given_.at(argument.name);
    const Value value = parse_value(text);
    const NumberType type = NumberType::of(argument.field);
    if (std::holds_alternative<std::string>(value) || type.kind == 'V' || !type.holds(value)) {
      throw InputError(fmt::format("{} is a scalar of the type {}, which cannot hold {}",
                                   argument.name, to_string(type.passed(false)), text));
    }
    replace_fill(*argument.json);
    std::visit([&](const auto& number) { (*argument.json)["FillValue"] = number; }, value);
  }

  void take_array(const Entry& argument, const DeclaredArray& array) {
    const Field& field = argument.field;
    const std::string access = field["AccessType"].text("");
    // "Output" does not say that the old contents are unused, so a file that exists is read.
    std::error_code missing;
    const bool exists =
        given_.contains(argument.name) && fs::exists(given_.at(argument.name), missing);
    const bool is_marked =
        access.empty() && field["Output"].present() && field["Output"].dump() != "0" && !exists;
    const bool is_new = array.use != Use::read &&
                        (access == "WriteOnly" || is_marked || array.reduce != Reduce::none);
    if (is_new && fill_type(field) != "Constant") replace_fill(*argument.json);
    if (is_new && array.is_split()) (*argument.json)["AccessType"] = "WriteOnly";

    if (!given_.contains(argument.name)) {
      const bool has_own_data = fill_type(field) == "Generator" ||
                                fill_type(field) == "BinaryRaw" ||
                                (fill_type(field) == "Constant" && field["FillValue"].present());
      const bool is_scratch = array.use != Use::read && fill_type(field) == "Constant";
      if (!array.is_split() && (is_new || has_own_data || is_scratch)) return;
      throw InputError(fmt::format("{0} needs a file: add --arg {0}=FILE.npy", argument.name));
    }
    const fs::path path = given_.at(argument.name);
    ArgumentFiles& files = files_[argument.name];
    if (array.use != Use::read) files.output = path;
    if (is_new) return;
    if (files.output && !exists) {
      throw InputError(
          fmt::format("{} does not exist, and {} is read as well as written: if it is only an "
                      "output, give it the AccessType WriteOnly",
                      path.string(), argument.name));
    }
    files.input = files.output ? &job_.open_output(path) : &job_.open(path);
    if (!files.output) job_.protect(path);
    const NumberType type = NumberType::of(field);
    require_type(*files.input, type, argument.name);
    if (files.input->header.elements() == 0) throw InputError(files.input->name + " is empty");
    inputs_.push_back({argument.name, field, files.input});
    replace_fill(*argument.json);
    if (!field["Size"].present())
      (*argument.json)["Size"] = files.input->header.data_bytes() / type.element_bytes();
  }

  const KernelRequest& request_;
  FileJob& job_;
  Json document_;
  T1File file_;
  std::vector<Entry> arguments_;
  Given given_;
  std::vector<InputArray> inputs_;
  std::map<std::string, ArgumentFiles> files_;
};

}  // namespace

RequestedKernel resolve(const KernelRequest& request, FileJob& job) {
  return Resolver(request, job).resolve();
}

}  // namespace tilewright
