// Gives a program's parameters their values, by editing the text of its sources.
#pragma once

#include "user/program/definitions.hpp"
#include "user/program/sources.hpp"

namespace tilewright::program {

/// Replaces the bytes from `begin` up to `end`.
struct Edit {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text{};
};

/// The edits of each file, in order.
using Edits = std::map<std::filesystem::path, std::vector<Edit>>;

/// An edit that adds lines makes a compiler's line numbers differ from the user's, unless it ends
/// with a `#line`. A patch is better without.
enum class LineNumbers { kept, shifted };

class Parameters {
 public:
  /// Throws InputError, which lists the places, unless each name has one value to replace or none.
  Parameters(const Sources& sources, const Selection& asked);

  /// The values that the sources give now. It lacks a name that they only use.
  const Config& as_written() const { return as_written_; }
  bool is_only_used(const std::string& name) const { return places_.at(name).definitions.empty(); }

  /// A name that the configuration lacks stays as it is.
  Edits edits(const Config& config, LineNumbers line_numbers) const;

 private:
  struct Places {
    std::vector<std::pair<std::filesystem::path, Definition>> definitions;
    /// These get a `#define` in front. That does what -D does, but under any build system, and
    /// without the shell through which nvcc passes its options.
    std::vector<std::filesystem::path> defined_at_top;
  };

  Places find(const std::string& name) const;

  const Sources& sources_;
  std::map<std::string, Places, std::less<>> places_;
  Config as_written_;
};

std::string edited(std::string text, const std::vector<Edit>& edits);

/// A path as the user would type it: relative, if it is in the current folder.
std::string shown(const std::filesystem::path& path);

}  // namespace tilewright::program
