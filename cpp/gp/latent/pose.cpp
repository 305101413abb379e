#include "gp/latent/pose.hpp"

#include "linalg/product.hpp"

namespace kernfold {
namespace {
// The prediction at x, and then a little above and below it along each axis. A panel of points
// costs no more than one, so central differences are the cheapest way to every derivative.
constexpr double kNudge = 1e-4;
Posterior::Prediction predict_around(const Posterior& posterior, const Vector& x) {
  RowMatrix X = x.transpose().replicate(2 * x.size() + 1, 1);
  X.middleRows(1, x.size()).diagonal().array() += kNudge;
  X.bottomRows(x.size()).diagonal().array() -= kNudge;
  return posterior.predict(X, true);
}
}  // namespace

PoseLoss::PoseLoss(std::vector<Style> styles, MatrixView C, double caution)
    : styles_(std::move(styles)), caution_(caution), size_(C.rows()) {
  require(C.size() > 0 && C.rows() == C.cols(), "The poses' covariance must be square.");
  for (const auto& [posterior, features, scales, offset, share] : styles_) {
    require(posterior && scales.size() == posterior->output_width() &&
                scales.size() == Index(features.size()) && offset.size() == C.rows() && share > 0,
            "Each style must map its predictions to poses, and have a positive share.");
    for (const Index j : features) require(0 <= j && j < C.rows(), "No such feature.");
    size_ += posterior->input_width();
  }
  Cholesky factor(C.rows());
  if (!factor.factor(C)) throw NumericalError("The poses' covariance is not positive definite.");
  precision_ = factor.solve(Matrix::Identity(C.rows(), C.rows()));
}

Expansion PoseLoss::operator()(const Vector& point) const {
  require(point.size() == size_, "The point must hold a pose and a latent for each style.");
  const Index d = count_features();
  Expansion at{0, Vector::Zero(size_), Matrix::Zero(size_, size_)};
  Index first = d;
  for (const auto& [posterior, features, scales, offset, share] : styles_) {
    const Index q = posterior->input_width();
    const auto [mean, variance] = predict_around(*posterior, point.segment(first, q));
    Matrix poses = Matrix::Zero(d, mean.rows()), errors(d, 1 + q);
    for (Index j = 0; j < scales.size(); ++j) poses.row(features[j]) = scales[j] * mean.col(j);
    errors << point.head(d) - offset - poses.col(0),  // And then its derivatives by x.
        (poses.rightCols(q) - poses.middleCols(1, q)) / (2 * kNudge);
    const Matrix weighted = share * product(precision_, errors),
                 sums = product_tn(errors, weighted);
    const Vector rise = (variance.segment(1, q) - variance.tail(q)) / (2 * kNudge);
    const double penalty = share * caution_ / 2;

    at.value += sums(0, 0) / 2 + penalty * variance[0];
    at.gradient.head(d) += weighted.col(0);
    at.gradient.segment(first, q) = sums.col(0).tail(q) + penalty * rise;
    at.hessian.topLeftCorner(d, d) += share * precision_;
    at.hessian.block(first, 0, q, d) = weighted.rightCols(q).transpose();
    // The variance of a unit process rises about as fast as the squared distance from the data.
    at.hessian.block(first, first, q, q) =
        sums.bottomRightCorner(q, q) + (share + 2 * penalty) * Matrix::Identity(q, q);
    first += q;
  }
  return at;
}

ConstrainedSolution solve_pose(const PoseLoss& loss, const RowConstraint& constraint,
                               const Vector& start) {
  const Vector& scales = constraint.scales;
  std::vector<Index> free;
  for (Index j = 0; j < scales.size(); ++j)
    if (scales[j] > 0) free.push_back(j);
  const Index d = loss.count_features();
  require(constraint.miss && constraint.jacobian && constraint.mean.size() == scales.size() &&
              Index(free.size()) == d && start.size() > d,
          "A constraint, the pose's units and a whole start are needed.");
  const auto row_at = [&](const Vector& point) {
    Vector row = constraint.mean;
    for (Index i = 0; i < d; ++i) row[free[i]] += scales[free[i]] * point[i];
    return row;
  };
  const auto miss = [&](const Vector& point) { return constraint.miss(row_at(point)); };
  const auto slopes = [&](const Vector& point) {
    const RowMatrix J = constraint.jacobian(row_at(point));
    require(J.cols() == scales.size(), "The Jacobian must have a column for each feature.");
    Matrix slopes = Matrix::Zero(point.size(), J.rows());
    for (Index i = 0; i < d; ++i) slopes.row(i) = scales[free[i]] * J.col(free[i]);
    return slopes;
  };
  return minimise_constrained({std::cref(loss), miss, slopes}, start);
}
}  // namespace kernfold
