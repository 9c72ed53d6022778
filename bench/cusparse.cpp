#include "bench/cusparse.hpp"

#include <cusparse.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "kernels/solve/detail/workload.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

void check(cusparseStatus_t status, std::string_view action) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  const std::string message = fmt::format("{} failed: {}", action, cusparseGetErrorString(status));
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
  throw Error(message);
}

#define CUSPARSE(function, ...) check(function(__VA_ARGS__), #function)

enum class Way { vector, by_rows, by_columns };

constexpr double one = 1;
constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

/// L Y = B and U X = Y, analysed and ready, on vectors that are in the factors' order.
class TwoSolves {
 public:
  TwoSolves(const Setting& setting, Way way)
      : lu_(dynamic_cast<const detail::SolveOperation&>(setting.operation).lu()),
        device_(setting.device),
        stream_(setting.timer.stream()),
        way_(way),
        shape_{nullptr, lu_.size(), setting.problem.shape[2],
               way == Way::by_rows ? setting.problem.shape[2] : lu_.size(), way != Way::by_rows} {
    CUSPARSE(cusparseCreate, &handle_);
    own(handle_, cusparseDestroy);
    CUSPARSE(cusparseSetStream, handle_, stream_.handle());

    const auto& workload = dynamic_cast<const SolveWorkload&>(setting.workload);
    std::vector<double> b(elements(shape_));
    for_each_element([&](Index row, Index vector) {
      b[offset_of(shape_, row, vector)] = workload.input(lu_.row_order[row], vector);
    });
    void* const from = upload(b);
    void* const between = upload(b);
    x_ = upload(b);
    const auto analyse = way == Way::vector ? &TwoSolves::analyse_spsv : &TwoSolves::analyse_spsm;
    solves_ = {(this->*analyse)(triangle(true), from, between),
               (this->*analyse)(triangle(false), between, x_)};
    stream_.synchronize();
  }

  TwoSolves(const TwoSolves&) = delete;
  TwoSolves& operator=(const TwoSolves&) = delete;
  ~TwoSolves() {
    while (!owned_.empty()) owned_.pop_back();  // The handle must be destroyed last.
  }

  void enqueue() const {
    for (const std::function<void()>& solve : solves_) solve();
  }

  /// Puts the solutions where our own variants leave theirs.
  void deliver(const Matrix& out) const {
    std::vector<double> theirs(elements(shape_));
    std::vector<double> ours(theirs.size());
    move(theirs.data(), x_, theirs.size() * sizeof(double));
    for_each_element([&](Index row, Index vector) {
      ours[offset_of(out, lu_.col_order[row], vector)] = theirs[offset_of(shape_, row, vector)];
    });
    move(out.data, ours.data(), ours.size() * sizeof(double));
  }

 private:
  template <class Visit>
  void for_each_element(const Visit& visit) const {
#pragma omp parallel for
    for (Index row = 0; row < shape_.rows; ++row) {
      for (Index vector = 0; vector < shape_.cols; ++vector) visit(row, vector);
    }
  }

  template <class T, class Destroy>
  void own(T* object, Destroy destroy) {
    owned_.emplace_back(object, destroy);
  }

  void move(void* to, const void* from, std::size_t bytes) const {
    stream_.copy({to, from, bytes});
    stream_.synchronize();
  }

  void* allocate(std::size_t bytes) {
    return owned_.emplace_back(device_.allocate(std::max<std::size_t>(bytes, 1), Place::device))
        .get();
  }

  template <class T>
  void* upload(const std::vector<T>& items) {
    void* const copy = allocate(items.size() * sizeof(T));
    move(copy, items.data(), items.size() * sizeof(T));
    return copy;
  }

  /// Uploads L or U in CSR format, with sorted columns.
  cusparseSpMatDescr_t triangle(bool lower) {
    const int n = lu_.size();
    std::vector<std::vector<sparse::Term>> rows(n);
    for (int j = 0; j < n; ++j) {
      rows[j].push_back({lower ? 1 : lu_.diagonal[j], j});
      for (const auto& [value, i] : (lower ? lu_.below : lu_.above)[j])
        rows[i].push_back({value, j});
    }
    std::vector<int> starts = {0};
    std::vector<int> columns;
    std::vector<double> values;
    for (const std::vector<sparse::Term>& row : rows) {
      for (const auto& [value, j] : row) {
        columns.push_back(j);
        values.push_back(value);
      }
      starts.push_back(static_cast<int>(columns.size()));
    }

    cusparseSpMatDescr_t matrix = nullptr;
    CUSPARSE(cusparseCreateCsr, &matrix, n, n, starts.back(), upload(starts), upload(columns),
             upload(values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
             CUDA_R_64F);
    own(matrix, cusparseDestroySpMat);
    cusparseFillMode_t fill = lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    cusparseDiagType_t diagonal = lower ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    CUSPARSE(cusparseSpMatSetAttribute, matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof(fill));
    CUSPARSE(cusparseSpMatSetAttribute, matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
             sizeof(diagonal));
    return matrix;
  }

  std::function<void()> analyse_spsv(cusparseSpMatDescr_t matrix, void* from, void* to) {
    const auto dense_vector = [&](void* data) {
      cusparseDnVecDescr_t vector = nullptr;
      CUSPARSE(cusparseCreateDnVec, &vector, shape_.rows, data, CUDA_R_64F);
      own(vector, cusparseDestroyDnVec);
      return vector;
    };
    cusparseSpSVDescr_t solve = nullptr;
    CUSPARSE(cusparseSpSV_createDescr, &solve);
    own(solve, cusparseSpSV_destroyDescr);
    const auto call = [handle = handle_, matrix, in = dense_vector(from), out = dense_vector(to),
                       solve](auto function, auto... last) {
      check(function(handle, plain, &one, matrix, in, out, CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT,
                     solve, last...),
            "cuSPARSE's SpSV");
    };
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, &bytes);
    call(cusparseSpSV_analysis, allocate(bytes));
    return [call] { call(cusparseSpSV_solve); };
  }

  std::function<void()> analyse_spsm(cusparseSpMatDescr_t matrix, void* from, void* to) {
    const auto dense_matrix = [&](void* data) {
      cusparseDnMatDescr_t vectors = nullptr;
      CUSPARSE(cusparseCreateDnMat, &vectors, shape_.rows, shape_.cols, shape_.stride, data,
               CUDA_R_64F, way_ == Way::by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
      own(vectors, cusparseDestroyDnMat);
      return vectors;
    };
    cusparseSpSMDescr_t solve = nullptr;
    CUSPARSE(cusparseSpSM_createDescr, &solve);
    own(solve, cusparseSpSM_destroyDescr);
    const auto call = [handle = handle_, matrix, in = dense_matrix(from), out = dense_matrix(to),
                       solve](auto function, auto... last) {
      check(function(handle, plain, plain, &one, matrix, in, out, CUDA_R_64F,
                     CUSPARSE_SPSM_ALG_DEFAULT, solve, last...),
            "cuSPARSE's SpSM");
    };
    std::size_t bytes = 0;
    call(cusparseSpSM_bufferSize, &bytes);
    call(cusparseSpSM_analysis, allocate(bytes));
    return [call] { call(cusparseSpSM_solve); };
  }

  const sparse::Lu& lu_;
  Device& device_;
  Stream& stream_;
  Way way_;
  Matrix shape_;
  std::vector<std::shared_ptr<void>> owned_;
  cusparseHandle_t handle_ = nullptr;
  void* x_ = nullptr;
  std::vector<std::function<void()>> solves_;
};

Job checked_job(const Setting& setting, Way way) {
  const auto solves = std::make_shared<TwoSolves>(setting, way);
  const Job delivering = [&](Stream&) {
    solves->enqueue();
    solves->deliver(setting.matrices().arguments().output());
  };
  if (const auto fault = setting.workload.check(delivering, setting.timer.stream()))
    throw Error("wrong result: " + *fault);
  return [solves](Stream&) { solves->enqueue(); };
}

}  // namespace

Contender cusparse_peer(const Setting& setting) {
  std::vector<std::pair<Way, std::string>> ways = {{Way::by_columns, "spsm_by_columns"},
                                                   {Way::by_rows, "spsm_by_rows"}};
  if (setting.problem.shape[2] == 1) ways.emplace_back(Way::vector, "spsv");

  Contender best;
  double best_ms = std::numeric_limits<double>::infinity();
  for (const auto& [way, name] : ways) {
    Job job;
    try {
      job = checked_job(setting, way);
    } catch (const Error&) {
      if (!best.job && way == ways.back().first) throw;
      best.counters[name + "_failed"] = 1;
      continue;
    }
    const double time_ms = setting.timer.time(job, Place::device, {}).median_ms;
    best.counters[name + "_ms"] = time_ms;
    if (time_ms >= best_ms) continue;
    best_ms = time_ms;
    best.job = job;
    best.label = [label = name] { return label; };
  }
  return best;
}

}  // namespace tilewright
