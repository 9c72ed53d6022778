// Two strided views share an address if a sum of their strides, each taken a bounded number of
// times, comes to the distance between them. That is a knapsack problem, but with the strides of
// real views a depth-first search from the largest stride down has few branches.
#include "runtime/core/tensor_overlap.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>

namespace tilewright {
namespace {

class StrideSum {
 public:
  /// Lets the sum have this stride up to `times` times more.
  void add(Index stride, Index times) {
    if (stride == 0 || times == 0) return;
    Term* const same = std::ranges::find(terms_, std::abs(stride), &Term::stride);
    if (same == terms_.end()) return terms_.push_back({std::abs(stride), times});
    same->times += times;
  }

  bool can_be_between(Index least, Index most) {
    std::ranges::sort(terms_, {}, &Term::stride);
    Term smaller;
    for (Term& term : terms_) {
      term.reach = smaller.reach + term.stride * term.times;
      term.divisor = std::gcd(smaller.divisor, term.stride);
      smaller = term;
    }
    return search(terms_.size(), least, most);
  }

 private:
  struct Term {
    Index stride = 0;
    Index times = 0;
    Index reach = 0;    ///< The largest sum of this term and the smaller ones.
    Index divisor = 0;  ///< Of all such sums.
  };

  bool search(int count, Index least, Index most) {
    if (most < 0) return false;
    if (least <= 0) return true;
    if (count == 0) return false;
    const Term& term = terms_[count - 1];
    if (most / term.divisor * term.divisor < least) return false;
    const Index rest = term.reach - term.stride * term.times;
    for (Index times = std::min(term.times, most / term.stride);
         times >= 0 && times * term.stride + rest >= least; --times) {
      const Index taken = times * term.stride;
      if (--steps_left_ < 0 || search(count - 1, least - taken, most - taken)) return true;
    }
    return false;
  }

  FixedList<Term, 2 * most_tensor_axes> terms_;
  int steps_left_ = 1 << 20;
};

}  // namespace

bool tensors_overlap(const ArrayArgument& first, const ArrayArgument& second) {
  // One element is counted up from the first's lowest address, and one down from the second's
  // highest.
  const Index bytes = first.type.bytes;
  const Index distance = reinterpret_cast<std::intptr_t>(second.data) +
                         (second.tensor.span() - 1) * bytes -
                         reinterpret_cast<std::intptr_t>(first.data);
  StrideSum sum;
  for (const Tensor* tensor : {&first.tensor, &second.tensor}) {
    for (int i = 0; i < tensor->rank; ++i)
      sum.add(tensor->strides[i] * bytes, tensor->shape[i] - 1);
  }
  return sum.can_be_between(distance - (bytes - 1), distance + (bytes - 1));
}

bool overlaps_itself(const Tensor& tensor) {
  // Take the outermost axis along which the two elements differ. The inner axes, in either
  // direction, must make up for one step along it, or more.
  StrideSum inner;
  Index reach = 0;
  for (const int axis : tensor.memory_order()) {
    if (axis >= tensor.rank || tensor.shape[axis] == 1) continue;
    const Index stride = std::abs(tensor.strides[axis]);
    if (stride == 0) return true;
    if (stride <= reach) {
      StrideSum sum = inner;
      sum.add(stride, tensor.shape[axis] - 2);
      if (sum.can_be_between(reach - stride, reach - stride)) return true;
    }
    inner.add(stride, 2 * (tensor.shape[axis] - 1));
    reach += stride * (tensor.shape[axis] - 1);
  }
  return false;
}

}  // namespace tilewright
