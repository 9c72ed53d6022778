#pragma once

#include <array>
#include <cstring>

#include "kernels/detail/matrix_workload.hpp"
#include "runtime/core/random_bits.hpp"

namespace tilewright {

/// The element at that position of the input.
template <class Element>
Element input_element(std::uint64_t seed, Index index) {
  std::array<std::uint64_t, 2> words = {random_bits(seed, index), random_bits(seed + 1, index)};
  // No element may look like poison, or a skipped write could pass.
  if ((words[0] & 0xff) == GuardedMatrix::poison_byte) words[0] ^= 1;
  // An exponent that starts with 01 is finite and normal as a float or a double, so a peer that
  // multiplies by 1 can be held to the same bits.
  constexpr std::uint64_t exponent_tops = sizeof(Element) < 4 ? 0 : 0x4000'0000'4000'0000;
  for (std::uint64_t& word : words) word = (word & ~exponent_tops) | exponent_tops >> 1;
  Element element;
  std::memcpy(&element, words.data(), sizeof(element));
  return element;
}

/// Checks a transpose, in place or not, bit for bit. The input is random bits made from each
/// element's position, so every output element can be checked without a reference matrix.
class TransposeWorkload : public MatrixWorkload {
 public:
  TransposeWorkload(const MatrixOperation& operation, const Problem& problem, Device& device);

  Job ceiling() override;

 private:
  void write_inputs() override;
  std::optional<std::string> judge_output() override;
};

}  // namespace tilewright
