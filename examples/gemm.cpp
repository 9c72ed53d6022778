// C = 2 A B + C, on matrices that are larger than the memory limit. To tune it first:
//
//   tilewright tune gemm --shape 600x500x400 --data pageable --memory-limit 1MiB
#include <iostream>
#include <tilewright/tilewright.hpp>
#include <vector>

int main() try {
  constexpr long m = 600;
  constexpr long n = 500;
  constexpr long k = 400;
  const std::vector<float> a(m * k, 0.5F);
  const std::vector<float> b(k * n, 3.0F);
  std::vector<float> c(m * n, 1.0F);

  tilewright::Context context({.memory_limit = 1 << 20});
  const tilewright::Run run = tilewright::gemm(context, {a.data(), m, k}, {b.data(), k, n},
                                               {c.data(), m, n}, {.alpha = 2, .beta = 1});

  std::cout << run.variant << ' ' << run.config << " (match: " << to_string(run.match) << ")\n";
  return c.back() == 3 * k + 1 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
