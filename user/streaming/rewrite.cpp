#include "user/streaming/rewrite.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "tilewright/error.hpp"
#include "user/streaming/memory_access.hpp"
#include "user/streaming/provenance.hpp"
#include "user/streaming/slab_table.hpp"

namespace tilewright {
namespace {

using ptx::Instruction;
using ptx::MemoryAccess;

constexpr const char* table_parameter = "tilewright_slab";

/// Stray accesses go here. Reads get its first half, which stays zero, and writes its second.
constexpr const char* sink = "tilewright_sink";
constexpr int sink_half = 256;

constexpr const char* scratch_registers =
    ".reg .b64 %tw_at, %tw_window, %tw_first, %tw_size, %tw_data, %tw_reach, %tw_stray, %tw_sink;\n"
    ".reg .b64 %tw_marks, %tw_byte; .reg .b32 %tw_index, %tw_block, %tw_count, %tw_mask, "
    "%tw_bits;\n"
    ".reg .pred %tw_outside, %tw_marked;\n";

/// Rewrites the body of one function.
class Rewriter {
 public:
  /// `tracked` has the kernel's parameters that are tagged pointers. `all_suspect` says that any
  /// address at all may be one.
  Rewriter(ptx::Module& module, const ptx::Function& function, const SlabInterface& interface,
           const std::vector<std::string>& tracked, bool all_suspect)
      : module_(module),
        function_(function),
        interface_(interface),
        provenance_(module, function, tracked),
        all_suspect_(all_suspect || provenance_.escapes()),
        space_(function.is_kernel ? "param" : "global"),
        table_(function.is_kernel ? table_parameter : slab_table_copy) {}

  bool lets_pointers_escape() const { return provenance_.escapes(); }

  /// Returns whether anything needed the table.
  bool rewrite() {
    bool changed = false;
    for (std::size_t i = function_.header; i < function_.end; ++i) {
      ptx::Statement& statement = module_.statements[i];
      if (statement.text.starts_with(".reg") && statement.text.find(".pred") != std::string::npos)
        std::ranges::copy(ptx::names_in(statement.text), std::back_inserter(predicates_));
      if (!statement.instruction) continue;
      Instruction instruction = *statement.instruction;
      before_.clear();
      shift_grid(instruction);
      if (const auto access = ptx::global_access(instruction)) guard(instruction, *access);
      if (before_.empty()) continue;
      statement.text =
          fmt::format("{{\n{}{}{}\n}}", scratch_registers, before_, instruction.text());
      changed = true;
    }
    return changed;
  }

 private:
  template <class... Values>
  void emit(fmt::format_string<Values...> line, Values&&... values) {
    before_ += fmt::format(line, std::forward<Values>(values)...) + '\n';
  }

  void load(std::string_view type, std::string_view to, std::string_view from, std::size_t offset) {
    emit("ld.{}.{} {}, [{}+{}];", space_, type, to, from, offset);
  }

  /// blockIdx is %ctaid, and gridDim is %nctaid.
  void shift_grid(Instruction& instruction) {
    const char axis = "xyz"[interface_.axis];
    for (std::string& operand : instruction.operands) {
      if (operand == fmt::format("%ctaid.{}", axis)) {
        load("u32", "%tw_block", table_, offsetof(SlabTable, first_block));
        emit("mov.u32 %tw_index, {};", operand);
        emit("add.u32 %tw_index, %tw_index, %tw_block;");
        operand = "%tw_index";
      } else if (operand == fmt::format("%nctaid.{}", axis)) {
        load("u32", "%tw_count", table_, offsetof(SlabTable, grid_blocks));
        operand = "%tw_count";
      } else if (operand == "%ctaid" || operand == "%nctaid" || operand.starts_with("%clusterid") ||
                 operand.starts_with("%nclusterid")) {
        throw InputError(fmt::format("it reads {}, which a slab cannot shift", operand));
      }
    }
  }

  void guard(Instruction& instruction, const MemoryAccess& access) {
    const std::string& operand = instruction.operands[access.address];
    const std::vector<std::string> names = ptx::names_in(operand);
    if (names.empty() || !provenance_.is_register(names[0])) return;
    const std::string& base = names[0];
    const bool is_suspect = provenance_.may_be_tracked(base);
    if (is_suspect && access.bytes == 0) {
      throw InputError(fmt::format(
          "it uses {} on a split array, and how far that reaches cannot be checked: use loads and "
          "stores, or cp.async",
          fmt::join(instruction.opcode, ".")));
    }
    if (!(is_suspect || all_suspect_) || access.bytes == 0) return;

    const std::size_t plus = operand.find('+');
    emit("add.s64 %tw_at, {}, {};", base,
         plus == std::string::npos ? "0" : operand.substr(plus + 1, operand.size() - plus - 2));
    const std::optional<std::size_t> known = provenance_.sole_parameter(base);
    load_window(known, access.writes);
    find_reach(instruction, access);
    check_bounds(instruction, access);
    if (known ? std::ranges::count(interface_.marked, *known + 1) > 0 : !interface_.marked.empty())
      use_marks(instruction, access);
    translate(instruction, access);
  }

  /// A window that is known here costs nothing to load: its fields become constant operands.
  void load_window(const std::optional<std::size_t>& known, bool writes) {
    if (known) {
      emit("mov.u64 %tw_window, {};", *known + 1);
    } else {
      emit("shr.u64 %tw_window, %tw_at, {};", window_shift);
      emit("min.u64 %tw_window, %tw_window, {};", interface_.windowed.size());
      emit("mov.u64 %tw_data, {};", table_);
      emit("mad.lo.u64 %tw_data, %tw_window, {}, %tw_data;", sizeof(Window));
    }
    const std::string_view from = known ? table_ : "%tw_data";
    const std::size_t start =
        offsetof(SlabTable, windows) + (known ? *known + 1 : 0) * sizeof(Window);
    load("u64", "%tw_first", from, start + offsetof(Window, first));
    load("u64", "%tw_size", from,
         start + (writes ? offsetof(Window, writable_bytes) : offsetof(Window, readable_bytes)));
    load("u64", "%tw_marks", from, start + offsetof(Window, mark_words));
    load("u64", "%tw_data", from, start + offsetof(Window, data));
  }

  /// The bytes from the address to the end of the access.
  void find_reach(const Instruction& instruction, const MemoryAccess& access) {
    if (access.stride > 0) {
      emit("mul.wide.u32 %tw_reach, {}, {};", instruction.operands[access.stride],
           (access.rows - 1) * access.element_bits);
      emit("shr.u64 %tw_reach, %tw_reach, 3;");
      emit("add.u64 %tw_reach, %tw_reach, {};", access.bytes);
    } else if (access.source_size.empty()) {
      emit("mov.u64 %tw_reach, {};", access.bytes);
    } else if (is_predicate(access.source_size)) {
      emit("selp.u64 %tw_reach, 0, {}, {};", access.bytes, access.source_size);
    } else {
      emit("mul.wide.u32 %tw_reach, {}, 1;", access.source_size);
    }
  }

  /// `.reg .pred %p<3>` declares %p0 to %p2.
  bool is_predicate(const std::string& name) const {
    const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    return std::ranges::count(predicates_, name) + std::ranges::count(predicates_, stem) > 0;
  }

  // An address before the window has a huge unsigned offset, so one comparison checks both ends.
  void check_bounds(const Instruction& instruction, const MemoryAccess& access) {
    emit("sub.s64 %tw_first, %tw_at, %tw_first;");
    emit("sub.s64 %tw_size, %tw_size, %tw_reach;");
    emit("add.s64 %tw_size, %tw_size, 1;");
    emit("max.s64 %tw_size, %tw_size, 0;");
    if (instruction.guard.empty()) {
      emit("setp.ge.u64 %tw_outside, %tw_first, %tw_size;");
    } else {
      emit("setp.ge.and.u64 %tw_outside, %tw_first, %tw_size, {};", instruction.guard);
    }
    if (!access.source_size.empty())  // A copy of no bytes may have any address.
      emit("setp.ne.and.u64 %tw_outside, %tw_reach, 0, %tw_outside;");

    load("u64", "%tw_stray", table_, offsetof(SlabTable, strays));
    load("u32", "%tw_block", table_, offsetof(SlabTable, first_block));
    emit("mad.lo.u64 %tw_stray, %tw_window, {}, %tw_stray;", sizeof(Strays::value_type));
    const std::size_t stray = (access.writes ? write_outside : read_outside) * sizeof(Stray);
    emit("@%tw_outside st.global.u64 [%tw_stray+{}], %tw_at;", stray + offsetof(Stray, address));
    emit("@%tw_outside st.global.u32 [%tw_stray+{}], %tw_block;",
         stray + offsetof(Stray, first_block));
  }

  /// A store sets the marks of its bytes, and a load or an atomic must find them set. `wmma` and
  /// `cp.async` are not followed that closely: their stores set none, and their loads find none.
  void use_marks(const Instruction& instruction, const MemoryAccess& access) {
    emit("selp.u64 %tw_marks, 0, %tw_marks, %tw_outside;");
    if (instruction.guard.empty()) {
      emit("setp.ne.u64 %tw_marked, %tw_marks, 0;");
    } else {
      emit("setp.ne.and.u64 %tw_marked, %tw_marks, 0, {};", instruction.guard);
    }
    if (instruction.is("wmma") && access.writes) return;
    if (!instruction.is("wmma") && !instruction.is("cp")) {
      find_marks(access.bytes);
      if (instruction.is("st")) return emit("@%tw_marked red.global.or.b32 [%tw_marks], %tw_mask;");
      emit("mov.b32 %tw_bits, 0;");
      emit("@%tw_marked ld.relaxed.gpu.global.b32 %tw_bits, [%tw_marks];");
      emit("and.b32 %tw_bits, %tw_bits, %tw_mask;");
      emit("setp.ne.and.b32 %tw_marked, %tw_bits, %tw_mask, %tw_marked;");
    }
    emit("@%tw_marked st.global.u64 [%tw_stray+{}], %tw_at;",
         read_unwritten * sizeof(Stray) + offsetof(Stray, address));
  }

  /// Points %tw_marks at the word for the access, and puts the access's bits into %tw_mask.
  void find_marks(std::int64_t bytes) {
    emit("and.b64 %tw_byte, %tw_data, {};", bytes_for_each_word - 1);
    emit("add.s64 %tw_byte, %tw_byte, %tw_first;");
    emit("cvt.u32.u64 %tw_bits, %tw_byte;");
    emit("and.b32 %tw_bits, %tw_bits, {};", bytes_for_each_word - 1);
    emit("shl.b32 %tw_mask, {}, %tw_bits;", (std::uint64_t{1} << bytes) - 1);
    emit("shr.u64 %tw_byte, %tw_byte, {};", std::countr_zero(unsigned{bytes_for_each_word}));
    emit("mad.lo.u64 %tw_marks, %tw_byte, {}, %tw_marks;", sizeof(unsigned));
  }

  // A stray access is redirected and not skipped, so that the thread still reaches its barriers.
  void translate(Instruction& instruction, const MemoryAccess& access) {
    emit("add.s64 %tw_at, %tw_first, %tw_data;");
    emit("{}.u64 %tw_sink, {}+{};", instruction.has("global") ? "mov" : "cvta.global", sink,
         access.writes ? sink_half : 0);
    emit("selp.u64 %tw_at, %tw_sink, %tw_at, %tw_outside;");
    instruction.operands[access.address] = "[%tw_at]";
    if (access.stride == 0) return;
    emit("selp.u32 %tw_count, 0, {}, %tw_outside;", instruction.operands[access.stride]);
    instruction.operands[access.stride] = "%tw_count";
  }

  ptx::Module& module_;
  const ptx::Function& function_;
  const SlabInterface& interface_;
  ptx::Provenance provenance_;
  bool all_suspect_;
  std::string_view space_;  ///< The state space of the table, and its name.
  std::string_view table_;
  std::vector<std::string> predicates_;
  std::string before_;  ///< What goes before the instruction at hand.
};

/// The device functions that the kernel may call: those that it names, and so on. With a call
/// through a pointer, that may be any.
std::vector<const ptx::Function*> callees(const ptx::Module& module, const ptx::Function& kernel) {
  std::vector<const ptx::Function*> found = {&kernel};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (std::size_t i = found[next]->header + 1; i < found[next]->end; ++i) {
      const std::string& text = module.statements[i].text;
      if (text.find("cudaCDP") != std::string::npos ||
          text.find("cudaLaunchDevice") != std::string::npos)
        throw InputError("it launches other kernels");
      const bool is_indirect =
          text.starts_with(".callprototype") || text.starts_with(".calltargets");
      if (!is_indirect && text.find("call") == std::string::npos) continue;
      for (const ptx::Function& other : module.functions) {
        if (!other.is_kernel && std::ranges::count(found, &other) == 0 &&
            (is_indirect || std::ranges::count(ptx::names_in(text), other.name) > 0))
          found.push_back(&other);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

}  // namespace

std::string rewrite_for_slabs(const std::string& ptx, const std::string& symbol,
                              const SlabInterface& interface) {
  ptx::Module module(ptx);
  const auto kernel = std::ranges::find(module.functions, symbol, &ptx::Function::name);
  if (kernel == module.functions.end()) throw Error("the compiler's PTX has no kernel " + symbol);
  const std::string& header = module.statements[kernel->header].text;
  if (header.find(".explicitcluster") != std::string::npos ||
      header.find(".reqnctapercluster") != std::string::npos)
    throw InputError("it runs in thread block clusters");
  const std::vector<const ptx::Function*> functions = callees(module, *kernel);

  std::vector<std::string> tracked;
  tracked.reserve(interface.windowed.size());
  for (const std::size_t position : interface.windowed)
    tracked.push_back(kernel->parameters.at(position));
  Rewriter of_kernel(module, *kernel, interface, tracked, false);
  of_kernel.rewrite();
  bool needs_copy = false;
  for (const ptx::Function* function : functions)
    needs_copy |=
        Rewriter(module, *function, interface, {}, of_kernel.lets_pointers_escape()).rewrite();

  const std::size_t bytes = SlabTable::bytes_for(tracked.size());
  for (ptx::Statement& statement : module.statements) {  // The kernel may be declared first, too.
    std::string& text = statement.text;
    if (text.starts_with(".file") || text.find(".entry ") == std::string::npos ||
        ptx::names_in(text).at(0) != symbol)
      continue;
    text.insert(text.find(')'),
                fmt::format(",\n.param .align 8 .b8 {}[{}]\n", table_parameter, bytes));
  }
  // Variables must be declared before their use, and after the module's opening directives.
  std::string& opening = std::ranges::find_if(module.statements, [](const ptx::Statement& one) {
                           return one.text.starts_with(".address_size");
                         })->text;
  opening += fmt::format("\n.global .align {} .b8 {}[{}];", sink_half, sink, 2 * sink_half);
  if (needs_copy)
    opening += fmt::format("\n.visible .global .align 8 .b8 {}[{}];", slab_table_copy, bytes);
  return module.text();
}

}  // namespace tilewright
