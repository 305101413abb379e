#include "gp/latent/follower.hpp"

#include <cmath>

#include "linalg/lbfgs.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
PathFollower::PathFollower(const Posterior& decoder, const Posterior& dynamics,
                           Transitions transitions, RowMatrixView Y, Slack slack)
    : decoder_(decoder),
      dynamics_(dynamics),
      transitions_(std::move(transitions)),
      slack_(std::move(slack)) {
  require(Y.rows() == transitions_.count_rows() && Y.cols() == decoder.output_width() &&
              Y.cols() == slack_.precisions.size() && transitions_.suit(dynamics) &&
              decoder.input_width() == dynamics.output_width(),
          "The sequence, the decoder and the dynamics do not have matching shapes.");
  for (Index t = 0; t < Y.rows(); ++t)
    if (!Y.row(t).array().isNaN().all()) frames_.push_back(t);
  const Entries rows = Y(frames_, Eigen::seqN(0, Y.cols()));
  seen_ = (!rows.isNaN()).cast<double>();
  Y_ = rows.isNaN().select(0, rows);
}

double PathFollower::evaluate(VectorView point, Vector& gradient) const {
  const Index n = transitions_.count_rows(), q = decoder_.input_width();
  require(point.size() == n * q, "The point must hold a latent for each frame.");
  const Eigen::Map<const RowMatrix> X(point.data(), n, q);
  RowMatrix dX = RowMatrix::Zero(n, q);
  double loss = transitions_.opening_prior(X, -1, dX);
  loss += observe(X, dX);
  loss += step(X, dX);
  gradient = Eigen::Map<const Vector>(dX.data(), dX.size());
  return loss;
}

double PathFollower::observe(RowMatrixView X, RowMatrix& dX) const {
  const Index n = Y_.rows(), parts = count_pieces(n, kTile);
  std::vector<Posterior::Batch> batches(parts, Posterior::Batch(decoder_));
  const RowMatrix latents = X(frames_, Eigen::seqN(0, X.cols()));
  Entries residuals(n, Y_.cols());
  Eigen::ArrayXd c(n);
  for (Index part = 0; part < parts; ++part) {
    check_interrupt();
    const Range rows = piece(part, kTile, n);
    const auto& [mean, variance] =
        batches[part].predict(latents.middleRows(rows.begin, rows.size()), true);
    residuals.middleRows(rows.begin, rows.size()) = mean;
    c.segment(rows.begin, rows.size()) = 1 + variance.array() / slack_.observation;
  }

  // The offsets are at their optimum, so the gradient may treat them as fixed.
  const Entries trust = seen_.colwise() / c;
  const Entries offsets = (trust * (residuals - Y_)).colwise().sum() / (trust.colwise().sum() + 1);
  residuals = (residuals - Y_).rowwise() - offsets.row(0);
  const RowMatrix d_mean = (trust * residuals).rowwise() * slack_.precisions.array().transpose();
  const Eigen::ArrayXd misfits = (d_mean.array() * residuals).rowwise().sum();
  const Eigen::ArrayXd counts = seen_.rowwise().sum();
  const Vector d_variance = (counts - misfits) / (2 * slack_.observation * c);
  for (Index part = 0; part < parts; ++part) {
    const Range rows = piece(part, kTile, n);
    const RowMatrix own = batches[part].pull_back(d_mean.middleRows(rows.begin, rows.size()),
                                                  d_variance.segment(rows.begin, rows.size()));
    for (Index i = 0; i < rows.size(); ++i) dX.row(frames_[rows.begin + i]) += own.row(i);
  }
  const double prior = offsets.row(0).square().matrix().dot(slack_.precisions);
  return ((misfits + counts * c.log()).sum() + prior) / 2;
}

double PathFollower::step(RowMatrixView X, RowMatrix& dX) const {
  Posterior::Batch batch(dynamics_);
  RowMatrix inputs, outputs;  // Each row becomes its own gradient.
  transitions_.gather(X, inputs, outputs);
  const double q = X.cols();
  double loss = 0;
  for (Index part = 0; part < count_pieces(inputs.rows(), kTile); ++part) {
    check_interrupt();
    const Range rows = piece(part, kTile, inputs.rows());
    auto own_inputs = inputs.middleRows(rows.begin, rows.size());
    auto own_outputs = outputs.middleRows(rows.begin, rows.size());
    const auto& [mean, variance] = batch.predict(own_inputs, true);
    const Eigen::ArrayXd c = variance.array() + slack_.dynamics;
    own_outputs -= mean;
    const Eigen::ArrayXd misfits = own_outputs.rowwise().squaredNorm().array() / c;
    loss += (misfits + q * c.log()).sum() / 2;
    own_outputs.array().colwise() /= c;
    own_inputs = batch.pull_back(-own_outputs, (q - misfits) / (2 * c));
  }
  transitions_.scatter(inputs, outputs, slack_.weight, dX);
  return slack_.weight * loss;
}

RowMatrix PathFollower::descend(RowMatrix points, Index max_iterations) const {
  LbfgsOptions options;
  options.max_iterations = max_iterations;
  options.window = 5;
  options.tolerance = 0.002 * transitions_.count_rows();
  options.first_step = 0.05;
  const double n = decoder_.count_inputs();
  const int threads = threads_for(20.0 * points.size() * n * (n + 200));
  parallel_for(points.rows(), threads, [&](Index i, int) {
    Lbfgs search(Vector(points.row(i)), options);
    for (Vector gradient; search.running();) {
      const double loss = evaluate(search.trial(), gradient);
      search.tell(loss, gradient);
    }
    points.row(i) = search.solution();
  });
  return points;
}
}  // namespace kernfold
