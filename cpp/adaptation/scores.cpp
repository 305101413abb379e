#include "adaptation/scores.hpp"

#include "linalg/parallel.hpp"

namespace kernfold {
Matrix indicators(IndicesView labels, Index n_classes) {
  require((labels.array() >= 0 && labels.array() < n_classes).all(), "A label is out of range.");
  Matrix Y = Matrix::Zero(labels.size(), n_classes);
  for (Index i = 0; i < labels.size(); ++i) Y(i, labels[i]) = 1;
  return Y;
}

Indices best_classes(MatrixView scores) {
  Indices best(scores.rows());
  for (Index i = 0; i < scores.rows(); ++i) scores.row(i).maxCoeff(&best[i]);
  return best;
}

double spread(MatrixView scores) {
  const Vector means = scores.rowwise().mean();
  const double squares = (scores.colwise() - means).squaredNorm();
  return squares > 1e-24 * scores.size() ? std::sqrt(squares / scores.size()) : 1;
}

// Runs of a fixed length need no memory, and give each row the same arithmetic wherever it lies.
void softmax(Eigen::Ref<Matrix> scores) {
  using Run = Eigen::Array<double, 16, 1>;
  const auto normalize = [](auto block) {
    Run largest = block.col(0), sums = Run::Zero();
    for (const auto column : block.colwise()) largest = largest.max(column);
    for (auto column : block.colwise()) {
      const Run odds = (column - largest).max(-600).exp();  // No slow subnormal results.
      sums += odds, column = odds;
    }
    for (auto column : block.colwise()) column /= sums;
  };
  const Index rest = scores.rows() % 16, whole = scores.rows() - rest;
  for (Index i = 0; i < whole; i += 16) normalize(scores.middleRows<16>(i).array());
  if (rest == 0) return;
  Eigen::Matrix<double, 16, Eigen::Dynamic> last(16, scores.cols());
  last.setZero().topRows(rest) = scores.bottomRows(rest);
  normalize(last.array());
  scores.bottomRows(rest) = last.topRows(rest);
}

double fit_sharpness(MatrixView scores, IndicesView labels) {
  const Matrix F = scores.colwise() - scores.rowwise().mean();
  const double doubt = 1.0 / (F.rows() + 2);
  const double observed = (1 - doubt) * F.cwiseProduct(indicators(labels, F.cols())).sum();
  // At the best t, the expected score equals the observed one; it rises with t.
  double low = 0.02 / spread(F), high = 100 / spread(F);
  for (int step = 0; step < 16; ++step) {
    check_interrupt();
    const double middle = std::sqrt(low * high);
    Matrix P = middle * F;
    softmax(P);
    (P.cwiseProduct(F).sum() < observed ? low : high) = middle;
  }
  return std::sqrt(low * high);
}
}  // namespace kernfold
