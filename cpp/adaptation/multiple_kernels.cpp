#include "adaptation/multiple_kernels.hpp"

#include "adaptation/scores.hpp"
#include "adaptation/svm.hpp"
#include "linalg/parallel.hpp"
#include "linalg/thin.hpp"

namespace kernfold {
namespace {
constexpr Index kMaxRounds = 1000;

double centred_trace(const Rows& K) {
  double trace = 0;
  for (Index i = 0; i < K.rows(); ++i) {
    const Eigen::Map<const Vector> row(K.stored(i).values, K.cols());
    trace += row[i] - (row / K.cols()).sum();  // The order of mean() depends on the address.
  }
  return std::max(trace, 1e-30);
}

void combine(const std::vector<Rows>& kernels, const Vector& factors, Matrix& K) {
  const int threads = threads_for(10.0 * K.size() * factors.size());
  parallel_for(count_pieces(K.cols(), 64), threads, [&](Index task, int) {
    std::vector<const double*> columns(kernels.size());
    const Range range = piece(task, 64, K.cols());
    for (Index j = range.begin; j < range.end; ++j) {
      for (size_t q = 0; q < kernels.size(); ++q) columns[q] = kernels[q].stored(j).values;
      K.col(j).setZero();
      add_combinations(columns.data(), factors, K.col(j));
    }
  });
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
  Matrix K(n, n), V = Matrix::Zero(n, n_machines);
  std::vector<Matrix> products(n_kernels, V);  // K_q V

  std::vector<KernelMixture> fits;
  for (const double cost : costs) {
    const Vector bounds = cost * sample_weight;
    w = 0.95 * w.array() + 0.05 / n_kernels;  // A weight near zero would be slow to recover.
    for (Index round = 1;; ++round) {
      progress((fits.size() + round / (round + 5.0)) / costs.size());
      const Vector factors = w.cwiseQuotient(traces);
      combine(kernels, factors, K);
      std::atomic<bool> solved{true};
      parallel_for(n_machines, threads_for(20.0 * K.size() * n_machines), [&](Index c, int) {
        Vector fitted = Vector::Zero(n);
        for (Index q = 0; q < n_kernels; ++q) fitted += factors[q] * products[q].col(c);
        const SvmSolution svm = solve_svm(K, signs.col(c), bounds, fitted, tolerance, V.col(c));
        biases[c] = svm.bias;
        if (!svm.converged) solved = false;
      });
      parallel_for(n_kernels, threads_for(10.0 * K.size() * n_kernels), [&](Index q, int) {
        products[q] = kernels[q].times(V);
        H[q] = std::max(V.cwiseProduct(products[q]).sum() / traces[q], 0.0);
      });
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
