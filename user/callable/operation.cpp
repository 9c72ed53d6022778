#include "user/callable/operation.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <set>

#include "io/files.hpp"
#include "io/hash.hpp"
#include "runtime/store/store.hpp"
#include "user/callable/workload.hpp"

namespace tilewright {
namespace {

/// A hash of the program or shared library that holds the function. A lambda's type information
/// lies in the same file as its code.
std::string binary_hash(const CallableSpec& spec) {
  using Plain = void (*)(CUstream_st*, const Parameters&);
  const Plain* const plain = spec.run.target<Plain>();
  const void* const address =
      plain != nullptr ? reinterpret_cast<const void*>(*plain) : &spec.run.target_type();
  Dl_info symbol{};
  link_map* object = nullptr;
  if (dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    throw InputError(fmt::format("the code of {} is in no file: give it a version", spec.name));

  static std::mutex mutex;
  static std::map<std::pair<const void*, std::string>, std::string> known;
  const std::scoped_lock lock(mutex);
  // The main program's object has an empty name.
  const std::string path = *object->l_name == '\0' ? "/proc/self/exe" : object->l_name;
  std::string& hash = known[{symbol.dli_fbase, path}];
  if (hash.empty()) hash = Hash().add(read_file(path)).hex();
  return hash;
}

}  // namespace

CallableOperation::CallableOperation(const CallableSpec& spec) : spec_(spec) {
  if (spec.name.empty() || !spec.run)
    throw InputError("a CallableSpec needs a name, and a function to run");
  if (spec.problem_size.empty() || std::ranges::min(spec.problem_size) < 1)
    throw InputError(fmt::format("{} needs a problem_size, with every side 1 or more", spec.name));
  std::set<std::string> names;
  for (const auto& [name, values] : spec.parameters) {
    if (name.empty() || !names.insert(name).second)
      throw InputError(fmt::format("each parameter of {} needs a name of its own", spec.name));
    if (values.empty() || std::set(values.begin(), values.end()).size() < values.size())
      throw InputError(
          fmt::format("the parameter {} needs one or more values, all different", name));
  }
  source_hash_ =
      Hash().add("callable").add(spec.version.empty() ? binary_hash(spec) : spec.version).hex();
}

void CallableOperation::use(CallableBuffers& buffers, bool unchecked) {
  buffers_ = &buffers;
  reference_ = unchecked ? no_reference : spec_.reference ? given_reference : default_as_reference;
  inputs_hash_ = Hash()
                     .add(buffers.hash())
                     .add(reference_)
                     .add(to_string(default_config(*this, problem(), {})))
                     .hex();
}

Parameters CallableOperation::parameters_of(const Config& config) {
  Parameters parameters;
  for (const auto& [name, value] : config.values) parameters[name] = std::get<std::int64_t>(value);
  return parameters;
}

std::vector<Space> CallableOperation::spaces(const Problem& /*problem*/,
                                             const DeviceInfo& /*device*/) const {
  Space space = {spec_.name, {}, {}};
  for (const auto& [name, values] : spec_.parameters)
    space.parameters.push_back({name, {values.begin(), values.end()}});
  if (!spec_.allowed) return {space};
  std::vector<std::size_t> all(spec_.parameters.size());
  std::iota(all.begin(), all.end(), 0);
  space.conditions.push_back(
      {all, [this](std::span<const Value* const> values, std::int64_t& work) {
         Parameters parameters;
         for (std::size_t i = 0; i < values.size(); ++i)
           parameters[spec_.parameters[i].name] = std::get<std::int64_t>(*values[i]);
         work += std::ssize(values);
         return spec_.allowed(parameters);
       }});
  return {space};
}

std::optional<KernelRecord> CallableOperation::record() const {
  return KernelRecord{.name = spec_.name,
                      .lineage = Hash().add("callable").add(spec_.name).hex(),
                      .inputs_hash = inputs_hash_,
                      .default_config = default_config(*this, problem(), {})};
}

bool CallableOperation::owns(const Entry& entry) const {
  return entry.source_hash == source_hash_ &&
         std::ranges::all_of(spec_.parameters, [&](const auto& parameter) {
           const auto stored = entry.config.values.find(parameter.name);
           return stored != entry.config.values.end() &&
                  std::ranges::any_of(parameter.values, [&](std::int64_t value) {
                    return Value(value) == stored->second;
                  });
         });
}

double CallableOperation::distance(const Problem& wanted, const Problem& stored) const {
  return wanted.shape == stored.shape ? 0 : INFINITY;
}

std::unique_ptr<Workload> CallableOperation::workload(const Problem& /*problem*/,
                                                      Device& device) const {
  return std::make_unique<CallableWorkload>(spec_, *this, *buffers_, device);
}

}  // namespace tilewright
