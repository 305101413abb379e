#include "gp/mixture/evidence.hpp"

#include "gp/mixture/turns.hpp"
#include "gp/posterior.hpp"

namespace kernfold {
namespace {
// Returns log p(Y | X) for complete columns, and adds what they say of each latent to its
// precision: J J' over the variance of its row given the others, for the warp's slopes J (q, d).
double add_information(const Covariance& covariance, const RowMatrix& X, const Matrix& Y,
                       const std::vector<Index>& rows, std::vector<Matrix>& precisions) {
  constexpr double kStep = 1e-5;
  const auto factor = factor_covariance(covariance, X, Vector());
  const Matrix weights = factor->solve(Y);
  const Posterior posterior(covariance, X, factor, weights);
  const RowMatrix mean = posterior.predict(X, false).mean;
  const Vector sharpness = factor->inverse_diagonal();
  std::vector<RowMatrix> slopes;
  for (Index a = 0; a < X.cols(); ++a) {
    RowMatrix moved = X;
    moved.col(a).array() += kStep;
    slopes.push_back((posterior.predict(moved, false).mean - mean) / kStep);
    for (Index i = 0; i < X.rows(); ++i)
      for (Index b = 0; b <= a; ++b)
        precisions[rows[i]](a, b) += sharpness[i] * slopes[a].row(i).dot(slopes[b].row(i));
  }
  return -0.5 * (weights.cwiseProduct(Y).sum() + Y.cols() * factor->log_determinant() +
                 Y.size() * kLogTwoPi);
}

double evidence_of(const WarpedChain& chain, RowMatrixView Y, const std::vector<Pattern>& patterns,
                   Covariance covariance) {
  const RowMatrix X = chain.latents();
  require(X.rows() == Y.rows(), "Each chain needs one latent for each row of Y.");
  covariance.set_theta(chain.theta());
  double value = chain.log_prior();
  std::vector<Matrix> precisions = chain.prior().precisions(X);
  for (const auto& [rows, columns] : patterns)
    value += add_information(covariance, X(rows, Eigen::seqN(0, X.cols())), Y(rows, columns), rows,
                             precisions);
  Cholesky factor(X.cols());
  for (const Matrix& precision : precisions) {
    if (!factor.factor(precision)) throw NumericalError("A latent's precision is not finite.");
    value -= factor.log_determinant() / 2;
  }
  return value;
}
}  // namespace

Vector estimate_evidence(const std::vector<WarpedChain*>& chains, RowMatrixView Y,
                         const Covariance& covariance, Index steps, Index readings) {
  require(steps >= 0 && readings > 0, "An estimate needs a reading.");
  require_separate(chains);
  const std::vector<Pattern> patterns = find_patterns(Y);
  const Index between = steps / (2 * readings);
  Vector values = Vector::Zero(chains.size());
  take_turns(chains.size(), steps + 1, [&](Index c, Index done) {
    if (done > 0) chains[c]->step(true);
    Index due = 0;
    for (Index k = 0; k < readings; ++k) due += done == steps - k * between;
    if (due > 0) values[c] += evidence_of(*chains[c], Y, patterns, covariance) * due / readings;
  });
  return values;
}
}  // namespace kernfold
