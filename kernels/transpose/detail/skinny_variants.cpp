// The variants for a matrix with one short side, through aos_tile.cuh.
#include <algorithm>

#include "kernels/transpose/detail/aos_layout.cuh"
#include "kernels/transpose/variants.hpp"

namespace tilewright {
namespace {

Geometry block_per_run(const Config& config, Index structs, Index fields, int bytes) {
  const AosLayout layout(static_cast<int>(fields), bytes, static_cast<int>(config["kib"]));
  return {fields == 0 ? 0 : divide_up(structs, layout.groups() * (layout.word_bytes / bytes)),
          config["threads"], static_cast<std::size_t>(layout.shared_bytes())};
}

Variant on_either_side() {
  return {.name = {},
          .summary = {},
          .file = {},
          .parameters = {{"kib", {32, 16, 64}}, {"threads", {256, 512}}},
          // `store_ends` and `store_words` need a thread for each field.
          .constraint = [](const Config& config, int) {
            return config["threads"] % warp_size == 0 && config["threads"] >= most_fields;
          }};
}

}  // namespace

Variant unzip_variant() {
  Variant variant = on_either_side();
  variant.name = "unzip";
  variant.summary = "turns an array of structures into arrays. For up to 256 columns";
  variant.file = "kernels/transpose/unzip.cuh";
  variant.applies = [](const TransposeParams& x, int) {
    return x.in.cols <= std::min(most_fields, x.in.rows);
  };
  variant.kernel = "transpose_unzip";
  variant.geometry = [](const Config& config, const TransposeParams& x, int bytes) {
    return block_per_run(config, x.in.rows, x.in.cols, bytes);
  };
  return variant;
}

Variant zip_variant() {
  Variant variant = on_either_side();
  variant.name = "zip";
  variant.summary = "turns arrays into an array of structures. For up to 256 rows";
  variant.file = "kernels/transpose/zip.cuh";
  variant.applies = [](const TransposeParams& x, int) {
    return x.in.rows <= most_fields && x.in.rows < x.in.cols;
  };
  variant.kernel = "transpose_zip";
  variant.geometry = [](const Config& config, const TransposeParams& x, int bytes) {
    return block_per_run(config, x.in.cols, x.in.rows, bytes);
  };
  return variant;
}

}  // namespace tilewright
