#include "linalg/tridiagonal.hpp"

#include <Eigen/Householder>
#include <limits>

#include "linalg/parallel.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "linalg/thin.hpp"

namespace kernfold {
namespace {
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
constexpr Index kGroup = 4 * kLanes;  // Eigenpairs that advance together, one in each lane.
using Group = Eigen::Array<double, kGroup, 1>;

// T - shift I = P L U for a tridiagonal T, with no pivot of U smaller than `tiny`.
class ShiftedTridiagonal {
 public:
  ShiftedTridiagonal(const Vector& diagonal, const Vector& off, double shift, double tiny)
      : n_(diagonal.size()), U_(Matrix::Zero(3, n_)), multipliers_(n_), swapped_(n_) {
    double pivot = diagonal[0] - shift, next = off[0];
    for (Index i = 0; i < n_ - 1; ++i) {
      Eigen::Vector3d top(pivot, next, 0);
      Eigen::Vector3d bottom(off[i], diagonal[i + 1] - shift, i + 2 < n_ ? off[i + 1] : 0);
      if ((swapped_[i] = std::abs(bottom[0]) > std::abs(top[0]))) top.swap(bottom);
      if (std::abs(top[0]) < tiny) top[0] = tiny;
      U_.col(i) << 1 / top[0], top[1], top[2];
      multipliers_[i] = bottom[0] * U_(0, i);
      pivot = bottom[1] - multipliers_[i] * top[1];
      next = bottom[2] - multipliers_[i] * top[2];
    }
    U_(0, n_ - 1) = 1 / (std::abs(pivot) < tiny ? tiny : pivot);
  }

  void solve(Eigen::Ref<Vector> x) const {
    for (Index i = 0; i < n_ - 1; ++i) {
      if (swapped_[i]) std::swap(x[i], x[i + 1]);
      x[i + 1] -= multipliers_[i] * x[i];
    }
    double one_on = 0, two_on = 0;
    for (Index i = n_ - 1; i >= 0; --i) {
      x[i] = (x[i] - U_(1, i) * one_on - U_(2, i) * two_on) * U_(0, i);
      two_on = one_on, one_on = x[i];
    }
  }

 private:
  Index n_;
  Matrix U_;  // Each column holds a row of U, with the pivot inverted.
  Vector multipliers_;
  std::vector<char> swapped_;
};

// How many eigenvalues exceed each shift: the positive pivots of T - shift I (Barth et al., 1967).
Group count_above(const Vector& diagonal, const Vector& squares, const Group& shifts) {
  Group pivots = Group::Ones(), counts = Group::Zero();
  for (Index i = 0; i < diagonal.size(); ++i) {
    const double entry = diagonal[i], square = i > 0 ? squares[i - 1] : 0;
#pragma omp simd
    for (Index j = 0; j < kGroup; ++j) {
      const double pivot = entry - shifts[j] - square / pivots[j];
      pivots[j] = pivot + std::copysign(1e-280, pivot);  // Never zero.
      counts[j] += std::copysign(0.5, pivot);
    }
  }
  return counts + diagonal.size() / 2.0;
}

// A reflection changes the matrix by -v w' - w v', and the next one needs the new matrix times its
// own vector u. Doing both in one pass halves the traffic to memory, which bounds the reduction.
struct Reflections {
  explicit Reflections(Index n) : v(Vector::Zero(n)), w(v), u(v) {}
  Vector v, w, u;
};

// Does that for at most kLanes columns of the lower triangle, and adds their share of A u to y. A
// whole number of vectors lie below them. `spare` is a column of zeros, for any that are lacking.
void update_and_multiply(Matrix& A, Range cols, const Reflections& r, double* y, double* spare) {
  using Lanes = Eigen::Array<double, kLanes, 1>;
  double* columns[kLanes];
  Lanes sums[kLanes], v = Lanes::Zero(), w = v, u = v;
  for (Index c = 0; c < kLanes; ++c) columns[c] = spare, sums[c].setZero();
  for (Index j = cols.begin, c = 0; j < cols.end; ++j, ++c) {
    double* a = columns[c] = A.col(j).data();
    v[c] = r.v[j], w[c] = r.w[j], u[c] = r.u[j];
    double sum = (a[j] -= 2 * v[c] * w[c]) * u[c];
    for (Index i = j + 1; i < cols.end; ++i) {
      a[i] -= r.v[i] * w[c] + r.w[i] * v[c];
      sum += a[i] * r.u[i], y[i] += a[i] * u[c];
    }
    y[j] += sum;
  }
  const double *all_v = r.v.data(), *all_w = r.w.data(), *all_u = r.u.data();
  for (Index i = cols.end, n = A.rows(); i < n; i += kLanes) {
    const Lanes v_i = Lanes::Map(all_v + i), w_i = Lanes::Map(all_w + i),
                u_i = Lanes::Map(all_u + i);
    Lanes y_i = Lanes::Map(y + i), a[kLanes];
#pragma GCC unroll 8
    for (Index c = 0; c < kLanes; ++c) {
      a[c] = Lanes::Map(columns[c] + i) - v_i * w[c] - w_i * v[c];
      sums[c] += a[c] * u_i, y_i += a[c] * u[c];
    }
#pragma GCC unroll 8
    for (Index c = 0; c < kLanes; ++c) Lanes::Map(columns[c] + i) = a[c];
    Lanes::Map(y + i) = y_i;
  }
  for (Index c = 0; c < cols.size(); ++c) y[cols.begin + c] += sums[c].sum();
}
}  // namespace

Tridiagonal::Tridiagonal(Matrix A)
    : reflectors_(std::move(A)), factors_(reflectors_.rows() - 1), off_(factors_.size()) {
  const Index n = reflectors_.rows();
  const auto count_tasks = [](Index rest) { return threads_for(32.0 * rest * rest); };
  Reflections r(n);
  Vector spare = Vector::Zero(n);
  Matrix products(n + kLanes, count_tasks(n));  // The extra rows keep the tasks' sums apart.
  for (Index j = 0, rest = n - 1; rest > 0; ++j, --rest) {
    reflectors_.col(j).tail(rest + 1) -= (r.w[j] * r.v + r.v[j] * r.w).tail(rest + 1);
    auto u = reflectors_.col(j).tail(rest);
    u.makeHouseholderInPlace(factors_[j], off_[j]);
    u[0] = 1;
    r.u.tail(rest) = u;
    const int tasks = std::min<Index>(count_tasks(rest), products.cols());
    parallel_for(tasks, tasks, [&](Index task, int) {
      products.col(task).segment(j + 1, rest).setZero();
      for (Index end = n - task * kLanes; end > j + 1; end -= tasks * kLanes)
        update_and_multiply(reflectors_, {std::max(j + 1, end - kLanes), end}, r,
                            products.col(task).data(), spare.data());
    });
    auto w = r.w.tail(rest);
    w = factors_[j] * products.block(j + 1, 0, rest, tasks).rowwise().sum();
    w -= factors_[j] / 2 * w.dot(u) * u;
    r.v.swap(r.u);
  }
  diagonal_ = reflectors_.diagonal();
  Vector reach = diagonal_.cwiseAbs();
  reach.head(off_.size()) += off_.cwiseAbs(), reach.tail(off_.size()) += off_.cwiseAbs();
  norm_ = reach.maxCoeff();
}

// Bisection. With few values wanted, each has several lanes, and so is cut into several parts.
Vector Tridiagonal::eigenvalues(Index k) const {
  const Vector squares = off_.cwiseAbs2();
  Vector values = Vector::Constant(k, -1.001 * norm_);  // The lower ends of the brackets.
  parallel_for(count_pieces(k, kGroup), threads_for(2e3 * k * off_.size()), [&](Index task, int) {
    const Range mine = piece(task, kGroup, k);
    const Index cuts = kGroup / mine.size();
    Group shifts = Group::Zero();
    for (double width = 2.002 * norm_; width > kEpsilon / 4 * norm_;) {
      width /= cuts + 1;
      for (Index j = mine.begin, lane = 0; j < mine.end; ++j)
        for (Index cut = 1; cut <= cuts; ++cut) shifts[lane++] = values[j] + cut * width;
      const Group counts = count_above(diagonal_, squares, shifts);
      for (Index j = mine.begin, lane = 0; j < mine.end; ++j)
        for (Index cut = 1; cut <= cuts; ++cut, ++lane)
          if (counts[lane] > j) values[j] = shifts[lane];
    }
  });
  std::sort(values.begin(), values.end(), std::greater());
  return values;
}

// Inverse iteration, in O(n) for each vector unless the values cluster.
std::optional<Matrix> Tridiagonal::eigenvectors(const Vector& values) const {
  const Index n = diagonal_.size();
  Matrix Y = arbitrary_matrix(n, values.size(), 0), overlaps(values.size(), 1);
  std::vector<const double*> columns;
  for (Index j = 0, first_near = 0; j < values.size(); ++j) {
    check_interrupt();
    while (values[first_near] - values[j] > 1e-2 * norm_) ++first_near;
    const ShiftedTridiagonal shifted(diagonal_, off_, values[j], kEpsilon * norm_);
    auto y = Y.col(j);
    auto near = overlaps.topRows(j - first_near);
    columns.push_back(y.data());
    for (int step = 0; step < 3; ++step) {
      if (step < 2) shifted.solve(y);
      dot_each(&columns[first_near], y, near);
      near = -near;
      add_combinations(&columns[first_near], near, y);
      const double length = y.norm();
      if (step == 2 && !(length > 0.5)) return std::nullopt;
      y /= length;
    }
    Vector residual = (diagonal_.array() - values[j]) * y.array();
    residual.head(n - 1) += off_.cwiseProduct(y.tail(n - 1));
    residual.tail(n - 1) += off_.cwiseProduct(y.head(n - 1));
    if (!(residual.norm() <= 4 * n * kEpsilon * norm_)) return std::nullopt;
  }
  reflect(Y);
  return Y;
}

void Tridiagonal::reflect(Matrix& Y) const {
  const Index n = Y.rows();
  const int threads = threads_for(4.0 * n * Y.size());
  parallel_for(count_pieces(Y.cols(), kGroup), threads, [&](Index task, int) {
    const Range mine = piece(task, kGroup, Y.cols());
    Eigen::Array<double, kGroup, Eigen::Dynamic> rows(kGroup, n);
    rows.setZero().topRows(mine.size()) = Y.middleCols(mine.begin, mine.size()).transpose();
    for (Index j = n - 2; j >= 0; --j) {
      const double* v = reflectors_.col(j).data();
      Group overlap = Group::Zero();
      for (Index i = j + 1; i < n; ++i) overlap += v[i] * rows.col(i);
      overlap *= factors_[j];
      for (Index i = j + 1; i < n; ++i) rows.col(i) -= v[i] * overlap;
    }
    Y.middleCols(mine.begin, mine.size()) = rows.topRows(mine.size()).transpose();
  });
}
}  // namespace kernfold
