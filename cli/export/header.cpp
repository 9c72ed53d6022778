#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/embedded.hpp"
#include "cli/export/export.hpp"
#include "cli/export/user_kernel.hpp"
#include "cli/program_winner.hpp"
#include "runtime/core/operation.hpp"

namespace tilewright {
namespace {

/// Escapes quotes, trigraphs and line breaks. Unlike a hex escape, an octal one has a fixed length.
std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

std::string initialiser(const Entry& entry, const std::string& device, bool stale) {
  const Problem& problem = entry.problem;
  if (problem.shape.size() > 3) {
    throw InputError(to_string(problem) + " has more than the three sides that a header holds");
  }
  std::vector<std::string> parameters;
  for (const auto& [name, value] : entry.config.values) {
    const auto* const whole = std::get_if<std::int64_t>(&value);
    const auto* const real = std::get_if<double>(&value);
    parameters.push_back(fmt::format("{{{}, {}, {}, {}}}", string_literal(name),
                                     whole != nullptr ? *whole : 0,
                                     format_value(real != nullptr    ? *real
                                                  : whole != nullptr ? static_cast<double>(*whole)
                                                                     : 0.0),
                                     string_literal(format_value(value))));
  }
  if (parameters.empty()) parameters.emplace_back(R"({"", 0, 0, ""})");  // As in the fallback.
  const Dimensions launch = entry.dimensions.value_or(Dimensions{});
  const std::string options =
      entry.kernel ? fmt::format("{}", fmt::join(entry.kernel->options, " ")) : "";
  return fmt::format(
      "    {{{}, {}, {{{}}}, \"{}\", {}, {},\n     {{{{{}}}}}, {:e}, {}, {}, {{{}}}, {{{}}}, "
      "{}, {}, {}, {}, {}, {{{}}}, {}}},\n",
      string_literal(problem.op), string_literal(problem.dtype), fmt::join(problem.shape, ", "),
      to_string(problem.data), problem.memory_limit.value_or(0),
      string_literal(entry.config.variant), fmt::join(parameters, ", "), entry.timing.median_ms,
      entry.peak_bytes, !problem.shape.empty(), fmt::join(launch.grid, ", "),
      fmt::join(launch.block, ", "), launch.shared_bytes, string_literal(options),
      string_literal(device), stale, entry.reference == no_reference, cluster_of(entry),
      entry.kernel && entry.kernel->cooperative);
}

/// The device's name as a C++ identifier, such as "nvidia_h200".
std::string identifier_of(const StoredDevice& device) {
  return identifier_for(DeviceInfo{.name = device.name}.folder_name());
}

/// Fills in the @FIELD@ placeholders of the template header.in.
class HeaderWriter {
 public:
  HeaderWriter(const std::vector<Store>& stores, const Staleness& is_stale) {
    std::vector<std::string> names;
    std::vector<std::string> identifiers;
    for (const Store& store : stores) {
      names.push_back(string_literal(store.device.name));
      identifiers.push_back(identifier_of(store.device));
      for (const Entry& entry : store.entries) {
        if (!entry.superseded) current_.push_back(&entry);
      }
    }
    fields_["NAMESPACE"] = fmt::format("on_{}", fmt::join(identifiers, "_and_"));
    fields_["DEVICES"] = fmt::format("{}", fmt::join(names, ", "));
    fields_["DEVICE_COUNT"] = std::to_string(stores.size());
    choose_device(identifiers);
    for (std::size_t index = 0; index < stores.size(); ++index) {
      const StoredDevice& device = stores[index].device;
      for (const Entry& entry : stores[index].entries) {
        if (!entry.superseded) add(entry, device, index, is_stale && is_stale(entry, device));
      }
    }
    fields_["RULES"] += default_rules_;
    fields_["ENTRY_COUNT"] = std::to_string(current_.size());
    fields_["DEFAULT_COUNT"] = std::to_string(with_defaults_.size());
    fields_["PARAMETER_COUNT"] = std::to_string(most_parameters_);
  }

  // Substitutes in a single pass, so that a kernel name containing '@' is not expanded again.
  std::string text() {
    std::string header;
    std::string_view rest = cli_files().at("cli/export/header.in");
    for (bool in_field = false;; in_field = !in_field) {
      const std::string piece(rest.substr(0, rest.find('@')));
      header += in_field ? fields_[piece] : piece;
      if (piece.size() == rest.size()) return header;
      rest.remove_prefix(piece.size() + 1);
    }
  }

 private:
  void choose_device(const std::vector<std::string>& identifiers) {
    std::string& text = fields_["DEVICE_CHOICE"];
    for (std::size_t index = 1; index < identifiers.size(); ++index) {
      text += fmt::format("#{} defined(TILEWRIGHT_ON_{})\n#define TILEWRIGHT_DEVICE_INDEX {}\n",
                          index == 1 ? "if" : "elif", identifiers[index], index);
    }
    const std::string first = "#define TILEWRIGHT_DEVICE_INDEX 0";
    text += text.empty() ? first : "#else\n" + first + "\n#endif";
  }

  /// Emits a launch-geometry function with this body, and returns its name.
  std::string add_launch(const std::string& body) {
    std::string name = fmt::format("launch_{}", launches_++);
    fields_["LAUNCHES"] += fmt::format(
        "\nstatic constexpr detail::Launch {}(const Shape& shape) {{\n{}}}\n", name, body);
    return name;
  }

  void add(Entry entry, const StoredDevice& device, std::size_t device_index, bool stale) {
    most_parameters_ = std::max(most_parameters_, entry.config.values.size());
    if (!entry.problem.is_users()) {
      fields_["ENTRIES"] += initialiser(entry, device.name, stale);
      fields_["RULES"] += "    {detail::no_launch, false},\n";
      return;
    }
    const auto macro = [&] {
      return "TILEWRIGHT_USE_" +
             identifier_for(entry.problem.op + "_" + format_shape(entry.problem.shape));
    };
    const std::string by_bare_name = macro();
    entry.problem.op = distinct_name(entry, current_);
    if (macro() != by_bare_name) {
      fields_["MACROS"] += fmt::format(
          "\n#ifdef {}\n#error \"Several kernels have this name. One is {}.\"\n#endif\n",
          by_bare_name, macro());
    }
    const std::string is_chosen =
        fmt::format("defined({}) && TILEWRIGHT_DEVICE_INDEX == {}", macro(), device_index);
    const std::string launch = add_launch(winners_launch(entry));
    fields_["ENTRIES"] += initialiser(entry, device.name, stale);
    fields_["RULES"] += fmt::format(
        "#if {0}\n    {{{1}, true}},\n#else\n    {{{1}, false}},\n#endif\n", is_chosen, launch);
    fields_["MACROS"] += fmt::format(
        "\n#if {}\n{}#endif\n", is_chosen,
        definitions_of(entry, fmt::format("tilewright_{}_{}", fields_["NAMESPACE"], launch)));
    add_default(entry);
  }

  void add_default(const Entry& winner) {
    const std::string body = defaults_launch(winner);
    const auto rejects_it = [&](const Entry* other) {
      return other->default_rejected && other->source_hash == winner.source_hash;
    };
    if (body.empty() || std::ranges::any_of(current_, rejects_it) ||
        !with_defaults_.insert(winner.problem.op).second)
      return;
    const Entry usual = {.problem = {winner.problem.op, winner.problem.dtype},
                         .config = {"default", winner.kernel->default_config.values},
                         .kernel = winner.kernel};
    most_parameters_ = std::max(most_parameters_, usual.config.values.size());
    fields_["DEFAULTS"] += initialiser(usual, "", false);
    default_rules_ += fmt::format("    {{{}, false}},\n", add_launch(body));
  }

  std::map<std::string, std::string> fields_;
  std::vector<const Entry*> current_;  ///< The entries that are not superseded.
  std::set<std::string> with_defaults_;
  std::string default_rules_;
  std::size_t most_parameters_ = 1;
  int launches_ = 0;
};

}  // namespace

std::string to_header(const std::vector<Store>& stores, const Staleness& is_stale,
                      Objective objective) {
  std::vector<Store> of_kernels = stores;
  std::string why_left_out;
  bool holds_any = false;
  for (Store& store : of_kernels) {
    std::erase_if(store.entries, [&](const Entry& entry) {
      if (!entry.problem.axes.empty()) {
        why_left_out = "a header cannot hold the axes of a permute: use --format json";
        return true;
      }
      // A program or a callable launches its kernels itself, so a header has nothing to give it.
      const bool is_kernel = !entry.problem.is_users() || entry.dimensions;
      if (entry.problem.is_users() && entry.problem.streamed()) {
        why_left_out =
            "a header cannot stream a kernel, which takes the library: use --format json";
        return true;
      }
      if (is_kernel && entry.problem.objective == objective) return false;
      why_left_out =
          is_kernel           ? fmt::format("there are no winners for {}: give another --objective",
                                            to_string(objective))
          : is_program(entry) ? "a header cannot hold a program's winner: use --format patch"
                              : "a header cannot hold a callable's winner: use --format json";
      return true;
    });
    holds_any = holds_any || !store.entries.empty();
  }
  if (!holds_any && !why_left_out.empty()) throw InputError(why_left_out);
  return HeaderWriter(of_kernels, is_stale).text();
}

}  // namespace tilewright
