// Transposes a matrix in ordinary host memory, with at most 4 MiB of the device. To tune it first:
//
//   tilewright tune transpose --shape 3000x2000 --data pageable --memory-limit 4MiB
#include <iostream>
#include <numeric>
#include <tilewright/tilewright.hpp>
#include <vector>

int main() try {
  constexpr long rows = 3000;
  constexpr long cols = 2000;
  std::vector<float> in(rows * cols);
  std::vector<float> out(cols * rows);
  std::iota(in.begin(), in.end(), 0.0F);

  tilewright::Context context({.memory_limit = 4 << 20});
  const tilewright::Run run =
      tilewright::transpose<float>(context, {in.data(), rows, cols}, {out.data(), cols, rows});

  std::cout << context.device_name() << " ran " << run.variant << ' ' << run.config
            << " (match: " << to_string(run.match) << ") in " << run.seconds << " s, with "
            << run.peak_bytes << " bytes\n";
  return out[7 * rows + 5] == in[5 * cols + 7] ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
