// Compares one array that a program has copied to the host with the baseline's.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tilewright::program {

/// Throws InputError unless `--output-type` takes this name.
void require_output_type(std::string_view name);

/// Whether the bytes are many different values, which all look like ordinary numbers of the type
/// "f32" or "f64". Small integers, hashes and most packed data do not.
bool looks_like(std::string_view type, std::string_view bytes);

struct ArrayType {
  std::string_view name;  ///< Any but f16, bf16, f32 and f64 must be equal bit for bit.
  bool given = false;     ///< Whether the user said so. If not, integers may hide in the array.
};

/// Describes the first difference that rounding does not explain. Both have the same size.
std::optional<std::string> first_difference(std::string_view expected, std::string_view actual,
                                            ArrayType type);

}  // namespace tilewright::program
