#include "user/streaming/provenance.hpp"

#include <algorithm>
#include <ranges>

namespace tilewright::ptx {
namespace {

/// An instruction's first operand is what it writes, unless that is an address or it is a call.
std::vector<std::string> results_of(const Instruction& instruction) {
  if (instruction.operands.empty() || is_address(instruction.operands[0]) || instruction.is("call"))
    return {};
  return names_in(instruction.operands[0]);
}

/// The names in its other operands, apart from those in addresses.
std::vector<std::string> values_of(const Instruction& instruction) {
  std::vector<std::string> names;
  for (const std::string& operand :
       instruction.operands | std::views::drop(results_of(instruction).empty() ? 0 : 1)) {
    if (!is_address(operand)) std::ranges::copy(names_in(operand), std::back_inserter(names));
  }
  return names;
}

bool loads_a_parameter(const Instruction& instruction) {
  return instruction.is("ld") && instruction.has_prefix("param");
}

}  // namespace

Provenance::Provenance(const Module& module, const Function& function,
                       const std::vector<std::string>& tracked)
    : tracked_(tracked) {
  std::vector<const Instruction*> body;
  for (std::size_t i = function.header; i < function.end; ++i) {
    if (const auto& instruction = module.statements[i].instruction) body.push_back(&*instruction);
  }
  // Applies a rule to every result until nothing changes, which carries facts around loops.
  const auto settle = [&](const auto& changes) {
    for (bool changed = true; changed;) {
      changed = false;
      for (const Instruction* instruction : body) {
        for (const std::string& result : results_of(*instruction))
          changed = changes(*instruction, origins_[result]) || changed;
      }
    }
  };
  settle([&](const Instruction& instruction, Origin& result) {
    const std::size_t before = result.parameters.size();
    result.parameters.merge(inherited_by(instruction));
    return result.parameters.size() > before;
  });
  settle([&](const Instruction& instruction, Origin& result) {
    if (result.is_mixed || result.parameters.empty() || keeps_a_pointer(instruction)) return false;
    return result.is_mixed = true;
  });
  escapes_ = std::ranges::any_of(body, [&](const Instruction* one) { return lets_escape(*one); });
}

std::optional<std::size_t> Provenance::sole_parameter(const std::string& name) const {
  const auto& [parameters, is_mixed] = origin(name);
  if (is_mixed || parameters.size() != 1) return std::nullopt;
  return *parameters.begin();
}

const Provenance::Origin& Provenance::origin(const std::string& name) const {
  static const Origin none;
  const auto found = origins_.find(name);
  return found == origins_.end() ? none : found->second;
}

std::set<std::size_t> Provenance::inherited_by(const Instruction& instruction) const {
  std::set<std::size_t> parameters;
  if (loads_a_parameter(instruction)) {
    const auto found = std::ranges::find(tracked_, names_in(instruction.operands.at(1)).at(0));
    if (found != tracked_.end()) parameters.insert(found - tracked_.begin());
  } else if (!instruction.is("setp") && !instruction.is("isspacep")) {  // These only compare.
    for (const std::string& name : values_of(instruction))
      parameters.insert(origin(name).parameters.begin(), origin(name).parameters.end());
  }
  return parameters;
}

/// Whether its result is a tracked pointer plus an offset, if its operands are.
bool Provenance::keeps_a_pointer(const Instruction& instruction) const {
  const std::vector<std::string>& operands = instruction.operands;
  const auto is_pointer = [&](std::size_t i) {
    return may_be_tracked(operands.at(i)) && !origin(operands[i]).is_mixed;
  };
  const auto is_offset = [&](std::size_t i) { return !may_be_tracked(operands.at(i)); };
  if (operands[0].starts_with('{')) return false;
  if (loads_a_parameter(instruction)) return !inherited_by(instruction).empty();
  if (instruction.is("mov") || instruction.is("cvta")) return is_pointer(1);
  if (instruction.is("selp")) return is_pointer(1) && is_pointer(2);
  if (instruction.is("sub")) return is_pointer(1) && is_offset(2);
  if (instruction.is("mad")) return is_offset(1) && is_offset(2) && is_pointer(3);
  return instruction.is("add") &&
         ((is_pointer(1) && is_offset(2)) || (is_offset(1) && is_pointer(2)));
}

bool Provenance::lets_escape(const Instruction& instruction) const {
  const bool writes_memory = instruction.is("st") || instruction.is("atom") ||
                             instruction.is("red") || instruction.is("call");
  return std::ranges::any_of(values_of(instruction), [&](const std::string& name) {
    // A parameter whose address is taken can be loaded under another name.
    return std::ranges::count(tracked_, name) > 0 || (writes_memory && may_be_tracked(name));
  });
}

}  // namespace tilewright::ptx
