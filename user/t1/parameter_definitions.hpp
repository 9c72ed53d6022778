// How tuning parameters reach a user's source. Most are macros. But a macro would replace the name
// of a template's own parameter, so a parameter with such a name is a constant or a type alias.
#pragma once

#include <string>

#include "device/kernel_source.hpp"
#include "user/expression/expression.hpp"

namespace tilewright {

/// A macro on the command line would also act on the compiler's own headers, where a name such as
/// `n` does harm. So each value arrives under this prefix, and gets its name just before the
/// source.
inline constexpr std::string_view value_prefix = "TILEWRIGHT_VALUE_";

/// The text of a user's file, and then of its own headers.
std::string whole_text(const KernelSource& source);

/// Puts a file before the user's, which defines the parameters. `text` is its `whole_text`. Returns
/// the declarations that nvcc needs before that file, and which are no part of the kernel's
/// identity.
std::string define_parameters(KernelSource& source, std::string_view text,
                              const python::Names& names);

/// Declares `name` as `text`, whose value is like `sample`. Empty unless that is a number or one of
/// the language's own types, since nothing else exists before the user's source.
std::string constant_declaration(const std::string& name, const std::string& text,
                                 const Value& sample);

}  // namespace tilewright
