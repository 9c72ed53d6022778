#pragma once

#include "cli/jobs/file_job.hpp"
#include "kernels/permute/detail/layout.hpp"

namespace tilewright {

/// The merged axes of an array that is not empty, with their strides in its file and in an output
/// in C order. Throws InputError if too many remain.
PermuteParams permutation_of(const NpyHeader& header, const AxisOrder& order);

/// Adds the pass that carries that permutation out, box by box.
void add_permute_pass(FileJob& job, const NpyFile& array, const PermuteParams& whole,
                      const NpyHeader& result);

/// The bytes of an array in C order, as a matrix of that shape. For one in Fortran order, this adds
/// a pass on the host that writes them to a scratch file.
FileMatrix in_c_order(FileJob& job, const NpyFile& array, const Matrix& shape);

}  // namespace tilewright
