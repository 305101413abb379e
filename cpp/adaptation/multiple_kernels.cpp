#include "adaptation/multiple_kernels.hpp"

#include "adaptation/scores.hpp"
#include "adaptation/svm.hpp"
#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"
#include "linalg/thin.hpp"

namespace kernfold {
namespace {
constexpr Index kMaxRounds = 1000, kStrip = 32;

double centred_trace(const Rows& K) {
  double trace = 0;
  for (Index i = 0; i < K.rows(); ++i) {
    const Eigen::Map<const Vector> row(K.stored(i).values, K.cols());
    trace += row[i] - (row / K.cols()).sum();  // The order of mean() depends on the address.
  }
  return std::max(trace, 1e-30);
}

// Memory limits the two passes that each round makes over the kernels, so both read only the lower
// triangles. Calls visit(j, columns) with each kernel's column j, from the strip's first row.
template <class Visit>
void for_each_column(const std::vector<Rows>& kernels, Range strip, Visit visit) {
  std::vector<const double*> columns(kernels.size());
  for (Index j = strip.begin; j < strip.end; ++j) {
    for (size_t q = 0; q < kernels.size(); ++q)
      columns[q] = kernels[q].stored(j).values + strip.begin;
    visit(j, columns.data());
  }
}

void combine(const std::vector<Rows>& kernels, const Vector& factors, Matrix& K) {
  const Index n = K.rows();
  const int threads = threads_for(10.0 * K.size() * factors.size());
  parallel_for(count_pieces(n, kStrip), threads, [&](Index task, int) {
    const Range strip = piece(task, kStrip, n);
    for_each_column(kernels, strip, [&](Index j, const double* const* columns) {
      K.col(j).tail(n - strip.begin).setZero();
      add_combinations(columns, factors, K.col(j).tail(n - strip.begin));
    });
    K.block(strip.begin, strip.end, strip.size(), n - strip.end) =
        K.block(strip.end, strip.begin, n - strip.end, strip.size()).transpose();
  });
}

// The sum of v'K v over the columns of V, for each kernel: its dot product with V V'.
Vector quadratic_forms(const std::vector<Rows>& kernels, const Matrix& V) {
  const Index n = V.rows(), n_kernels = kernels.size();
  Matrix sums(n_kernels, n);
  const int threads = threads_for(10.0 * n * n * n_kernels);
  parallel_for(count_pieces(n, kStrip), threads, [&](Index task, int) {
    const Range strip = piece(task, kStrip, n);
    Matrix outer =
        product_nt(V.bottomRows(n - strip.begin), V.middleRows(strip.begin, strip.size()));
    outer.topRows(strip.size()) /= 2;
    for_each_column(kernels, strip, [&](Index j, const double* const* columns) {
      dot_each(columns, outer.col(j - strip.begin), sums.col(j));
    });
  });
  return 2 * sums.rowwise().sum();
}
}  // namespace

// The objective's slope along kernel q's weight is -H[q] / 2, where H[q] sums v'K_q v over the
// machines, and the duality gap is (max H - w'H) / 2. Each cost starts from the last one's
// solution.
std::vector<KernelMixture> fit_multiple_kernels(const std::vector<Rows>& kernels,
                                                IndicesView labels, Index n_classes,
                                                VectorView sample_weight, VectorView costs,
                                                double tolerance, const Progress& progress) {
  const Index n = labels.size(), n_kernels = kernels.size();
  const Index n_machines = n_classes == 2 ? 1 : n_classes;
  const Matrix signs = 2 * indicators(labels, n_classes).leftCols(n_machines).array() - 1;
  Vector traces(n_kernels), H(n_kernels), biases(n_machines);
  for (Index q = 0; q < n_kernels; ++q) traces[q] = centred_trace(kernels[q]);
  Vector w = Vector::Constant(n_kernels, 1.0 / n_kernels);
  Matrix K = large(n, n), V = Matrix::Zero(n, n_machines);

  std::vector<KernelMixture> fits;
  for (const double cost : costs) {
    const Vector bounds = cost * sample_weight;
    w = 0.95 * w.array() + 0.05 / n_kernels;  // A weight near zero would be slow to recover.
    for (Index round = 1;; ++round) {
      progress((fits.size() + round / (round + 5.0)) / costs.size());
      const Vector factors = w.cwiseQuotient(traces);
      combine(kernels, factors, K);
      const Matrix fitted = Rows::of_columns(K).times(V);
      std::atomic<bool> solved{true};
      parallel_for(n_machines, threads_for(20.0 * K.size() * n_machines), [&](Index c, int) {
        const SvmSolution svm =
            solve_svm(K, signs.col(c), bounds, fitted.col(c), tolerance, V.col(c));
        biases[c] = svm.bias;
        if (!svm.converged) solved = false;
      });
      H = quadratic_forms(kernels, V).cwiseQuotient(traces).cwiseMax(0);
      const double objective = V.cwiseProduct(signs).sum() - w.dot(H) / 2;
      const bool converged = (H.maxCoeff() - w.dot(H)) / 2 <= tolerance * objective;
      if (converged || !solved || round == kMaxRounds) {
        fits.push_back({w, factors, V, biases, converged && solved});
        break;
      }
      w = (w.cwiseProduct(H) / w.dot(H)).cwiseMax(1e-12);
      w /= w.sum();
    }
    if (n_classes == 2) {
      fits.back().duals = V * Eigen::RowVector2d(1, -1);
      fits.back().biases = Eigen::Vector2d(biases[0], -biases[0]);
    }
  }
  return fits;
}
}  // namespace kernfold
