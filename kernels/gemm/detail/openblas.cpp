#include "kernels/gemm/detail/openblas.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "device/address_space.hpp"
#include "device/host_threads.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

#ifndef TILEWRIGHT_OPENBLAS  // The Python wheel has a copy under a name of its own.
#define TILEWRIGHT_OPENBLAS "libopenblas.so.0"
#endif

constexpr const char* library_name = TILEWRIGHT_OPENBLAS;
constexpr std::size_t code_bytes = 64 * mib;
constexpr std::size_t buffer_bytes = 129 * mib;  // For each thread, as on x86-64.
constexpr std::size_t malloc_arena_bytes = 64 * mib;

std::atomic<bool> loaded = false;

std::size_t needed_bytes() {
  return code_bytes +
         blas_threads_at_start() * (buffer_bytes + malloc_arena_bytes + thread_stack_bytes());
}

struct OpenBlas {
  OpenBlas() {
    if (!openblas_fits()) {
      throw OutOfMemory(fmt::format("OpenBLAS maps {} for its threads{}",
                                    format_bytes(needed_bytes()), address_space_note()));
    }
    // A program that uses OpenBLAS itself has chosen its threads.
    library = dlopen(library_name, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) {
      library = dlopen(library_name, RTLD_LAZY);
      if (function<decltype(openblas_get_num_threads)>("openblas_get_num_threads")() >
          blas_threads())
        function<decltype(openblas_set_num_threads)>("openblas_set_num_threads")(blas_threads());
    }
    sgemm = function<decltype(cblas_sgemm)>("cblas_sgemm");
    dgemm = function<decltype(cblas_dgemm)>("cblas_dgemm");
    if (cramped) map_buffers();
    loaded = true;
  }

  template <class Function>
  Function* function(const char* name) const {
    void* const found = library == nullptr ? nullptr : dlsym(library, name);
    if (found == nullptr)
      throw Error(fmt::format("{} cannot be loaded: install OpenBLAS", library_name));
    return reinterpret_cast<Function*>(found);
  }

  /// One GEMM that is large enough for threads takes the buffers while the room is still there.
  void map_buffers() const {
    constexpr int side = 512;
    const std::vector<float> zeros(side * side);
    std::vector<float> result(side * side);
    sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, side, side, side, 1, zeros.data(), side,
          zeros.data(), side, 0, result.data(), side);
  }

  bool cramped = address_space().total != SIZE_MAX;
  void* library = nullptr;
  decltype(cblas_sgemm)* sgemm = nullptr;
  decltype(cblas_dgemm)* dgemm = nullptr;
};

const OpenBlas& openblas() {
  static const OpenBlas instance;
  return instance;
}

}  // namespace

bool openblas_fits() { return loaded || address_space().left >= needed_bytes(); }

OpenBlasCalls use_openblas() {
  static std::mutex one_caller;
  OpenBlasCalls calls = {openblas().sgemm, openblas().dgemm, {one_caller, std::defer_lock}};
  if (openblas().cramped) calls.turn.lock();
  return calls;
}

}  // namespace tilewright
