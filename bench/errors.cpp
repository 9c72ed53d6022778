#include "bench/errors.hpp"

#include <atomic>
#include <cmath>

#include "bench/peers.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "runtime/core/random_bits.hpp"
#include "tilewright/gemm.hpp"

namespace tilewright {
namespace {

/// One value of A or B, before it is given a distribution.
struct Draw {
  std::uint64_t bits;
  bool of_a;
  Index k;
  Index depth;  ///< The number of values of k.
};

struct Distribution {
  const char* name;
  float (*value)(Draw draw);
};

float fraction(Draw draw) { return static_cast<float>(static_cast<double>(draw.bits) * 0x1p-64); }
float either_sign(Draw draw) { return (draw.bits & 1) == 0 ? fraction(draw) : -fraction(draw); }
float spread(Draw draw) {
  const int exponent = static_cast<int>((draw.bits >> 1 & 0xffff) % 60) - 30;
  return std::ldexp(std::copysign(1 + fraction(draw), either_sign(draw)), exponent);
}
float subnormal_times_huge(Draw draw) { return either_sign(draw) * (draw.of_a ? 1e-40F : 1e35F); }
/// The large values of A meet zeros in B, so its small ones decide the result.
float masked(Draw draw) {
  if (draw.k % 2 == 0) return draw.of_a ? either_sign(draw) * 1e6F : 0;
  return either_sign(draw) * (draw.of_a ? 1e-6F : 1);
}
/// Whole numbers whose totals just pass 2^24, so that strict sums over parts of k are exact.
float whole(Draw draw) {
  return std::floor(2 * fraction(draw) *
                    std::sqrt(1.5F * 0x1p24F / static_cast<float>(draw.depth)));
}
/// The terms cancel as they are added, so that strict sums stay small and round little.
float alternating(Draw draw) {
  return (draw.of_a && draw.k % 2 == 1 ? -1.0F : 1.0F) * (1 + either_sign(draw) / 100);
}

constexpr std::array<Distribution, 7> distributions = {{{"signed", either_sign},
                                                        {"positive", fraction},
                                                        {"whole", whole},
                                                        {"spread", spread},
                                                        {"subnormal", subnormal_times_huge},
                                                        {"masked", masked},
                                                        {"alternating", alternating}}};

template <class Real>
struct GemmBuffers {
  GemmBuffers(const GemmParams& shapes, Device& device)
      : a(shapes.a, sizeof(Real), Place::device, device, 0),
        b(shapes.b, sizeof(Real), Place::device, device, 1),
        c(shapes.c, sizeof(Real), Place::device, device, 2) {}

  void fill(const Distribution& distribution) {
    for (GuardedMatrix* matrix : {&a, &b}) {
      matrix->write([&, cols = matrix->matrix().cols](const Segment& part) {
        for (Index i = 0; i < part.count; ++i) {
          const bool of_a = matrix == &a;
          reinterpret_cast<Real*>(part.data)[i] =
              distribution.value({random_bits(of_a ? 1 : 2, part.row * cols + part.col + i), of_a,
                                  of_a ? part.col + i : part.row, a.matrix().cols});
        }
      });
    }
  }

  GuardedMatrix a;
  GuardedMatrix b;
  GuardedMatrix c;
  Arguments arguments = gemm_arguments({a.matrix(), b.matrix(), c.matrix()},
                                       element_type(dtype_of_size(sizeof(Real))));
};

double relative_error(GuardedMatrix& actual, const std::vector<double>& exact) {
  std::atomic<double> errors = 0;
  std::atomic<double> values = 0;
  actual.read([&, cols = actual.matrix().cols](const Segment& part) {
    double own_errors = 0;
    double own_values = 0;
    for (Index i = 0; i < part.count; ++i) {
      const double value = exact[part.row * cols + part.col + i];
      own_errors += std::pow(reinterpret_cast<const float*>(part.data)[i] - value, 2);
      own_values += value * value;
    }
    errors += own_errors;
    values += own_values;
  });
  return std::sqrt(errors / values);
}

}  // namespace

Contender errors_of_split(const Setting& setting) {
  const GemmParams shapes = gemm_params(setting.matrices().arguments());
  Stream& stream = setting.timer.stream();
  Context context({.device = setting.device.info().index,
                   .configs = setting.configs,
                   .own_kernels_only = true});
  GemmBuffers<float> single(shapes, setting.device);
  GemmBuffers<double> reference(shapes, setting.device);
  std::vector<double> exact(elements(shapes.c));

  Contender result = {[](Stream&) {}};
  for (const Distribution& distribution : distributions) {
    single.fill(distribution);
    reference.fill(distribution);
    cublas_gemm(reference.arguments, stream)(stream);
    cublas_gemm(single.arguments, stream)(stream);
    stream.synchronize();
    reference.c.read([&](const Segment& part) {
      std::copy_n(reinterpret_cast<const double*>(part.data), part.count,
                  &exact[part.row * shapes.c.cols + part.col]);
    });
    result.counters[distribution.name + std::string("_cublas")] = relative_error(single.c, exact);

    single.c.poison();
    const GemmParams x = gemm_params(single.arguments);
    const Run run = gemm(context, typed<const float>(x.a), typed<const float>(x.b),
                         typed<float>(x.c), {.math = Math::split});
    result.counters[distribution.name] = relative_error(single.c, exact);
    result.label = [run] { return std::string(run.variant); };
  }
  return result;
}

}  // namespace tilewright
