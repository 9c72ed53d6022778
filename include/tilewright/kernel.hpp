// Tuning your own kernel, and launching the winner.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tilewright/context.hpp"
#include "tilewright/host_type.hpp"

struct __nv_fp8_e4m3;  // NOLINT(readability-identifier-naming)
struct __nv_fp8_e5m2;  // NOLINT(readability-identifier-naming)

namespace tilewright {

/// How the blocks' contributions to an output combine.
enum class Reduce { none, sum, min, max };

/// A kernel and its search space. The conditions, block, grid and shared bytes are Python
/// expressions of the parameters and of `ProblemSize[i]`. The grid may also use `Multiprocessors`.
struct KernelSpec {
  struct Parameter {
    std::string name;                  ///< The kernel gets it as a macro.
    std::vector<std::int64_t> values;  ///< The first is the default.
  };

  /// The array is rows of `row_size` elements, and work on row i touches only rows i - halo to
  /// i + halo. Both are expressions of `ProblemSize`.
  struct Split {
    std::string row_size = "1";
    std::string halo = "0";
  };
  /// How the grid touches an array. With neither `split` nor `reduce`, every block may touch all of
  /// it, and it stays on the device.
  struct Array {
    std::string name{};  ///< For errors.
    std::optional<Split> split{};
    /// The kernel writes every element and reads none first, so a split array need not be uploaded.
    bool write_only = false;
    Reduce reduce = Reduce::none;
  };
  /// Block b along `axis` works on the rows from b * rows_per_block on. That is an expression of
  /// the parameters.
  struct SplitGrid {
    char axis = 'X';
    std::string rows_per_block{};
  };

  std::string name;  ///< Of the `__global__` function.
  std::string file;  ///< The path of its source file.
  std::vector<std::int64_t> problem_size;
  std::vector<Parameter> parameters{};
  std::vector<std::string> conditions{};
  std::vector<std::string> block;  ///< Threads, in up to three dimensions.
  std::vector<std::string> grid;   ///< Blocks, in up to three dimensions.
  std::string shared_bytes = "0";
  std::vector<std::string> compiler_options{};
  /// The work of one launch, as expressions of `ProblemSize`, for its rate and its ceiling.
  std::string flops{};
  std::string bytes{};  ///< Read plus written. By default, that follows from the arguments.
  std::vector<std::string>
      cluster{};  ///< The blocks of a cluster, if `__cluster_dims__` does not say.
  /// For blocks that wait for each other. A kernel that calls `grid.sync()` needs no such flag.
  bool cooperative = false;
  /// These two let it run on data that is not on the device. There is one Array for each pointer
  /// that the kernel takes.
  SplitGrid split_grid{};
  std::vector<Array> arrays{};
};

namespace detail {

struct ArgumentCopy;

enum class Passing { scalar, input, output, constant };

/// 'f' for half, float and double, 'B' for bfloat16, 'E' and 'F' for the 8-bit floats E4M3 and
/// E5M2, 'i' or 'u' for integers, and 'V' for the rest.
template <class T>
inline constexpr char kind_of = is_one_of<T, Bfloat16, ::__nv_bfloat16>                       ? 'B'
                                : std::is_same_v<T, ::__nv_fp8_e4m3>                          ? 'E'
                                : std::is_same_v<T, ::__nv_fp8_e5m2>                          ? 'F'
                                : std::is_floating_point_v<T> || is_one_of<T, Half, ::__half> ? 'f'
                                : !std::is_integral_v<T>                                      ? 'V'
                                : std::is_signed_v<T>                                         ? 'i'
                                                                                              : 'u';

/// The type of a kernel parameter or of a launch argument, so that the two can be compared.
struct ArgumentType {
  std::size_t bytes = 0;
  bool is_pointer = false;
  char kind = 'V';               ///< The `kind_of` the value, or of what it points at.
  std::size_t number_bytes = 0;  ///< The size of that value, if it is a number.
};

template <class T>
constexpr ArgumentType type_of() {
  using Number = std::remove_cv_t<std::remove_pointer_t<T>>;
  ArgumentType type = {sizeof(T), std::is_pointer_v<T> || std::is_null_pointer_v<T>};
  if constexpr (std::is_arithmetic_v<Number> || std::is_enum_v<Number>) {
    type.kind = std::is_enum_v<Number> ? 'i' : kind_of<Number>;
    type.number_bytes = sizeof(Number);
  } else if constexpr (kind_of<Number> != 'V') {  // Such a type may be incomplete here.
    type.kind = kind_of<Number>;
    type.number_bytes = type.kind == 'E' || type.kind == 'F' ? 1 : 2;
  }
  return type;
}

struct LaunchArgument {
  const void* address;
  ArgumentType type;
};

/// A scalar, or an array with its length.
struct StreamArgument {
  const void* data;
  ArgumentType type;
  bool is_array = false;
  bool is_const = false;
  std::size_t count = 0;
  std::size_t element_bytes = 0;
};

template <class T, class = void>
inline constexpr bool is_range = false;
template <class T>
inline constexpr bool is_range<T, std::void_t<decltype(std::data(std::declval<T&>())),
                                              decltype(std::size(std::declval<T&>()))>> = true;

template <class T>
StreamArgument stream_argument(T& argument) {
  if constexpr (is_range<T>) {
    using Element = std::remove_pointer_t<decltype(std::data(argument))>;
    static_assert(std::is_trivially_copyable_v<Element>, "elements must be plain data");
    return {std::data(argument),      type_of<Element*>(), true,
            std::is_const_v<Element>, std::size(argument), sizeof(Element)};
  } else {
    static_assert(!std::is_pointer_v<T>, "an array needs its length: pass a span");
    return {&argument, type_of<std::remove_cv_t<T>>()};
  }
}

struct Bytes {
  const void* data = nullptr;
  std::size_t count = 0;
  std::size_t element_bytes = 0;
  char kind = 'V';
};

template <class T>
Bytes bytes_of(const T* data, std::size_t count) {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>,
                "arguments must be plain data");
  return {data, count, sizeof(T), kind_of<T>};
}

template <class Array>
Bytes bytes_of(const Array& array) {
  return bytes_of(std::data(array), std::size(array));
}

std::shared_ptr<const ArgumentCopy> make_argument(Passing passing, const Bytes& initial,
                                                  const Bytes& expected = {},
                                                  const std::string& name = {});

}  // namespace detail

/// A copy of one argument that a kernel is tuned with. Make one with the functions in `arg`.
using KernelArgument = std::shared_ptr<const detail::ArgumentCopy>;

/// An array is any contiguous range in host memory, such as a vector or a span.
namespace arg {

template <class T>
KernelArgument scalar(const T& value) {
  return detail::make_argument(detail::Passing::scalar, detail::bytes_of(&value, 1));
}

template <class Array>
KernelArgument input(const Array& values) {
  return detail::make_argument(detail::Passing::input, detail::bytes_of(values));
}

/// An output array. It is filled with NaN bytes before the kernel runs, and must match `expected`.
template <class Array>
KernelArgument output(const Array& expected) {
  return detail::make_argument(detail::Passing::output, {}, detail::bytes_of(expected));
}

template <class Array>
KernelArgument in_out(const Array& values, const Array& expected) {
  return detail::make_argument(detail::Passing::output, detail::bytes_of(values),
                               detail::bytes_of(expected));
}

/// For the `__constant__` variable of that name. It is not among the kernel's own arguments.
template <class Array>
KernelArgument constant(const std::string& name, const Array& values) {
  return detail::make_argument(detail::Passing::constant, detail::bytes_of(values), {}, name);
}

}  // namespace arg

struct TuneOptions {
  /// A floating-point number passes if |error| <= absolute + relative |expected|. Others must be
  /// equal.
  double absolute_tolerance = 1e-6;
  double relative_tolerance = 1e-5;
  std::size_t max_evaluations = 0;  ///< 0 for no limit.
  double time_budget = 0;           ///< Seconds, or 0 for no limit.
  double timeout = 60;              ///< Seconds for one configuration.
  /// Skips the output check. The winner is marked unchecked, and is used only at the tuned size.
  bool unchecked = false;
  /// Where the arrays are while it is timed. On the host, they are streamed within the context's
  /// limit, and the slab size and the streams are tuned too.
  enum class Data { device, pinned, pageable } data = Data::device;
  bool fresh = false;  ///< Runs again what the journal already holds, failures too.
};

struct TuneResult {
  std::string config;  ///< As in "BLOCK=256,ITEMS=4".
  double time_ms = 0;
  std::size_t evaluations = 0;
  std::vector<std::string> failures{};  ///< Each names a configuration, and the reason.
};

/// Tunes in worker processes, so that a faulting kernel cannot harm this one, and adds the winner
/// to the user's store. Throws if every configuration fails, or if the check could never fail.
TuneResult tune(Context& context, const KernelSpec& spec,
                const std::vector<KernelArgument>& arguments, const TuneOptions& options = {});

/// The best configuration that is known to be right for this source at this size, or else the
/// default, compiled and loaded. Keep it, and its context, until its launches are done.
class TunedKernel {
 public:
  TunedKernel(Context& context, const KernelSpec& spec);
  /// From a T1 file, for its own `ProblemSize` unless another is given.
  TunedKernel(Context& context, const std::string& t1_file,
              const std::vector<std::int64_t>& problem_size = {});

  /// The configuration that was chosen, in `config`, `match` and `stale`.
  const Run& choice() const;

  /// Launches asynchronously on `stream`. The arguments' types are checked against the kernel's.
  template <class... Arguments>
  void launch(CUstream_st* stream, const Arguments&... arguments) const {
    launch_with(stream, {detail::LaunchArgument{&arguments, detail::type_of<Arguments>()}...});
  }

  /// Runs the kernel on one slab of its grid at a time, within the context's memory limit. Pass
  /// each array as a contiguous range, such as a span, in any memory. It waits for the GPU's
  /// earlier work, and returns when all is done. Throws InputError if the kernel touches an array
  /// where its declaration does not allow it.
  template <class... Arguments>
  Run stream(Arguments&&... arguments) const {
    return stream_with({detail::stream_argument(arguments)...});
  }
  /// For language bindings, which know their arguments only at run time.
  Run stream_with(const std::vector<detail::StreamArgument>& arguments) const;

  /// Fills a `__constant__` variable from host memory, before it returns. It first waits for the
  /// GPU, so that earlier launches see the old values.
  template <class Array>
  void set_constant(const std::string& name, const Array& values) const {
    set_bytes(name, detail::bytes_of(values));
  }

 private:
  void launch_with(CUstream_st* stream,
                   std::initializer_list<detail::LaunchArgument> arguments) const;
  void set_bytes(const std::string& name, const detail::Bytes& values) const;

  struct Loaded;
  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace tilewright
