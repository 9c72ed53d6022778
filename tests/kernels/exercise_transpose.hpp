#pragma once

#include "kernels/exercise.hpp"

namespace tilewright::test {

void exercise_transpose(int bytes, const Execute& execute, const Variant* only);
/// The matrix is c, which has the shape of the result.
void exercise_inplace(int bytes, const Execute& execute, const Variant* only);

}  // namespace tilewright::test
