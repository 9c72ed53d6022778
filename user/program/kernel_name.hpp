// What a kernel's mangled name says about it. The tracer uses this too, so it needs nothing but the
// standard library.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::program {

/// A name that is not mangled, as that of an `extern "C"` kernel, is returned as it is.
std::string demangled(const std::string& symbol);

/// "scale<4>" for "void scale<4>(float*, int)".
std::string_view without_signature(std::string_view signature);

struct OutputParameter {
  std::size_t position;
  std::string_view type;  ///< "f16", "bf16", "f32", "f64", "int" or "unknown".
};

/// The parameters of a demangled signature that point to memory which is not const.
std::vector<OutputParameter> output_parameters(std::string_view signature);

}  // namespace tilewright::program
