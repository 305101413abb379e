#include "gp/mixture/quick_likelihood.hpp"

#include "gp/sparse/selection.hpp"

namespace kernfold {
namespace {
// The variance that the points may leave, as a share of the noise. It costs the bound half of that
// for each entry of Y, which must not add up to more than kSlack nats.
constexpr double kUnexplained = 0.01, kSlack = 12;

// The two were measured to cost the same at about this many points.
Index most_inducing(Index n) { return 2 * (n - 60) / 7; }
}  // namespace

QuickLikelihood::QuickLikelihood(RowMatrix Y, InducingBasis basis)
    : Y_(std::move(Y)), basis_(std::move(basis)), exact_(Y_, basis_.covariance()) {}

void QuickLikelihood::renew(RowMatrixView X, VectorView theta, Random& random) {
  require(X.rows() == count_rows(), "X must have one row for each row of Y.");
  bound_.reset();
  const Index most = most_inducing(X.rows());
  if (most < 16 || !basis_.move_to(X.topRows(1), theta)) return;
  Vector uniforms(most);
  for (double& u : uniforms) u = std::uniform_real_distribution<double>()(random);
  const double enough = basis_.noise() * std::min(kUnexplained, 2 * kSlack / Y_.size());
  const std::vector<Index> chosen = choose_inducing(basis_.covariance(), X, 0, uniforms, enough);
  if (static_cast<Index>(chosen.size()) == most) return;
  inducing_ = X(chosen, Eigen::seqN(0, X.cols()));
  all_.resize(inducing_.size() + theta.size());
  all_.head(inducing_.size()) = Eigen::Map<const Vector>(inducing_.data(), inducing_.size());
  bound_ = std::make_unique<CollapsedBound>(Y_, basis_, inducing_.rows(), X.cols());
  if (!evaluate(X, theta, nullptr, nullptr)) bound_.reset();
}

std::optional<double> QuickLikelihood::evaluate(RowMatrixView X, VectorView theta, RowMatrix* dX,
                                                Vector* d_theta) {
  if (!bound_) return exact_.evaluate(X, theta, dX, d_theta);
  require(theta.size() == count_theta(), "theta must have the shape of kernel.theta.");
  all_.tail(theta.size()) = theta;
  const auto value = bound_->evaluate(X, all_, dX, d_theta ? &d_all_ : nullptr);
  if (value && d_theta) *d_theta = d_all_.tail(theta.size());
  return value;
}
}  // namespace kernfold
