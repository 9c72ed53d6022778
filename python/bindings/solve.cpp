// Sparse factors, and solving with them.
#include "tilewright/solve.hpp"

#include <chrono>
#include <future>
#include <thread>

#include "io/interrupt.hpp"
#include "python/bindings/bind.hpp"
#include "python/bindings/call.hpp"
#include "python/bindings/matrix.hpp"

namespace tilewright::bindings {
namespace {

using Entries = std::vector<SparseEntry>;

/// The array is dense, on the host, and of structs that are laid out as SparseEntry is.
Entries entries_of(const Array& array) {
  const auto* const first = static_cast<const SparseEntry*>(array.data);
  return {first, first + array.elements()};
}

// Eigen's factorization cannot be interrupted. So it works on copies in a thread of
// its own, and after Ctrl-C its result is dropped.
Factors factor(std::int64_t size, const Array& matrix, const Array* upper, bool allow_inaccurate) {
  std::packaged_task<Factors()> task(
      [size, allow_inaccurate, first = entries_of(matrix),
       second = upper != nullptr ? std::optional(entries_of(*upper)) : std::nullopt] {
        return second ? Factors::of_triangles(size, first, *second, {allow_inaccurate})
                      : Factors::of_matrix(size, first, {allow_inaccurate});
      });
  std::future<Factors> factors = task.get_future();
  std::thread(std::move(task)).detach();
  run_interruptibly([&] {
    while (factors.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
      check_for_interrupt();
  });
  return factors.get();
}

void solve(const Factors& factors, Context& context, const Array& b, const Array& x) {
  const auto right_sides = StoredMatrix::of(b).value().view<const double>();
  const auto solutions = StoredMatrix::of(x).value().view<double>();
  run_on({&b, &x}, [&](OptionalStream stream) {
    tilewright::solve(context, factors, right_sides, solutions, {.stream = stream});
  });
}

}  // namespace

void bind_solve(nb::module_& module) {
  nb::class_<Factors>(module, "Factors").def_prop_ro("size", &Factors::size).def("solve", &solve);
  module.def("factor", &factor, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace tilewright::bindings
