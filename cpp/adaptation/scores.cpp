#include "adaptation/scores.hpp"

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

void softmax(Eigen::Ref<Matrix> scores) {
  const Vector largest = scores.rowwise().maxCoeff();
  scores = (scores.colwise() - largest).array().max(-600).exp();  // No slow subnormal results.
  const Vector sums = scores.rowwise().sum();
  scores.array().colwise() /= sums.array();
}

double fit_sharpness(MatrixView scores, IndicesView labels) {
  const Matrix F = scores.colwise() - scores.rowwise().mean();
  const double doubt = 1.0 / (F.rows() + 2);
  const double observed = (1 - doubt) * F.cwiseProduct(indicators(labels, F.cols())).sum();
  // At the best t, the expected score equals the observed one; it rises with t.
  double low = 0.02 / spread(F), high = 100 / spread(F);
  for (int step = 0; step < 16; ++step) {
    const double middle = std::sqrt(low * high);
    Matrix P = middle * F;
    softmax(P);
    (P.cwiseProduct(F).sum() < observed ? low : high) = middle;
  }
  return std::sqrt(low * high);
}
}  // namespace kernfold
