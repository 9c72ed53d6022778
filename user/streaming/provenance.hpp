// Pointer provenance: which of a kernel's pointer parameters each register may be derived from. It
// tells which memory accesses need a bounds check, and which of those can have a cheap one.
#pragma once

#include <map>
#include <set>

#include "user/streaming/ptx_module.hpp"

namespace tilewright::ptx {

/// The analysis ignores the order of the instructions, so it holds on every path through them.
class Provenance {
 public:
  /// `tracked` has the names of the parameters to follow.
  Provenance(const Module& module, const Function& function,
             const std::vector<std::string>& tracked);

  /// Whether a tracked pointer is stored or passed to a function. Any pointer that is loaded from
  /// memory, or that a function receives, may then be one.
  bool escapes() const { return escapes_; }
  bool is_register(const std::string& name) const { return origins_.contains(name); }
  bool may_be_tracked(const std::string& name) const { return !origin(name).parameters.empty(); }
  /// The position in `tracked` of the parameter that the register always points into, if any.
  std::optional<std::size_t> sole_parameter(const std::string& name) const;

 private:
  struct Origin {
    std::set<std::size_t> parameters{};
    bool is_mixed = false;  ///< It may hold something other than one of them plus an offset.
  };

  const Origin& origin(const std::string& name) const;
  std::set<std::size_t> inherited_by(const Instruction& instruction) const;
  bool keeps_a_pointer(const Instruction& instruction) const;
  bool lets_escape(const Instruction& instruction) const;

  std::vector<std::string> tracked_;
  std::map<std::string, Origin> origins_;  ///< Of every register that is written.
  bool escapes_ = false;
};

}  // namespace tilewright::ptx
