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
  Group group{
      Eigen::Map<const RowMatrix>(point.data(), n, q), {}, {}, {}, Posterior::Batch(dynamics_)};
  evaluate(group);
  gradient = Eigen::Map<const Vector>(group.dX.data(), n * q);
  return group.losses[0];
}

void PathFollower::evaluate(Group& group) const {
  group.dX.setZero(group.X.rows(), group.X.cols());
  group.losses.setZero(group.X.rows() / transitions_.count_rows());
  observe(group);
  step(group);
}

void PathFollower::observe(Group& group) const {
  const Index m = Y_.rows(), n = m * group.losses.size(), parts = count_pieces(n, kTile);
  const auto row_of = [&](Index i) { return i / m * transitions_.count_rows() + frames_[i % m]; };
  while (Index(group.frames.size()) < parts) group.frames.emplace_back(decoder_);
  RowMatrix latents(n, group.X.cols()), means(n, Y_.cols());
  Vector variances(n);
  for (Index i = 0; i < n; ++i) latents.row(i) = group.X.row(row_of(i));
  for (Index part = 0; part < parts; ++part) {
    check_interrupt();
    const Range rows = piece(part, kTile, n);
    const auto& [mean, variance] =
        group.frames[part].predict(latents.middleRows(rows.begin, rows.size()), true);
    means.middleRows(rows.begin, rows.size()) = mean;
    variances.segment(rows.begin, rows.size()) = variance;
  }
  for (Index path = 0; path < group.losses.size(); ++path)
    group.losses[path] += misfit(means.middleRows(path * m, m), variances.segment(path * m, m));
  for (Index part = 0; part < parts; ++part) {
    check_interrupt();
    const Range rows = piece(part, kTile, n);
    const RowMatrix own = group.frames[part].pull_back(means.middleRows(rows.begin, rows.size()),
                                                       variances.segment(rows.begin, rows.size()));
    for (Index i = 0; i < rows.size(); ++i) group.dX.row(row_of(rows.begin + i)) += own.row(i);
  }
}

// The loss of one path's predictions, each of which becomes the gradient by it.
double PathFollower::misfit(Eigen::Ref<RowMatrix> means, Eigen::Ref<Vector> variances) const {
  using Row = Eigen::Array<double, 1, Eigen::Dynamic>;
  const Eigen::ArrayXd c = 1 + variances.array() / slack_.observation;
  const Row precisions = slack_.precisions.transpose();
  Row offsets = Row::Zero(Y_.cols()), trust = Row::Ones(Y_.cols()), residual, slope;
  for (Index t = 0; t < Y_.rows(); ++t) {
    residual = seen_.row(t) * (means.row(t).array() - Y_.row(t));
    offsets += (1 / c[t]) * residual;
    trust += (1 / c[t]) * seen_.row(t);
  }
  offsets /= trust;  // They are at their optimum, so the gradient may treat them as fixed.
  double loss = (offsets.square() * precisions).sum();
  for (Index t = 0; t < Y_.rows(); ++t) {
    residual = seen_.row(t) * (means.row(t).array() - Y_.row(t) - offsets);
    slope = (1 / c[t]) * residual * precisions;
    const double misfit = (slope * residual).sum(), count = seen_.row(t).sum();
    means.row(t) = slope;
    variances[t] = (count - misfit) / (2 * slack_.observation * c[t]);
    loss += misfit + count * std::log(c[t]);
  }
  return loss / 2;
}

void PathFollower::step(Group& group) const {
  const Index frames = transitions_.count_rows(), m = transitions_.count(), q = group.X.cols();
  const Index n = m * group.losses.size();
  RowMatrix inputs(n, dynamics_.input_width()), outputs(n, q);  // Rows become their own gradients.
  RowMatrix own_inputs, own_outputs, dX;
  for (Index path = 0; path < group.losses.size(); ++path) {
    transitions_.gather(group.X.middleRows(path * frames, frames), own_inputs, own_outputs);
    inputs.middleRows(path * m, m) = own_inputs;
    outputs.middleRows(path * m, m) = own_outputs;
  }
  for (Index part = 0; part < count_pieces(n, kTile); ++part) {
    check_interrupt();
    const Range rows = piece(part, kTile, n);
    const auto& [mean, variance] =
        group.steps.predict(inputs.middleRows(rows.begin, rows.size()), true);
    Vector d_variance(rows.size());
    for (Index i = 0; i < rows.size(); ++i) {
      auto residual = outputs.row(rows.begin + i);
      residual -= mean.row(i);
      const double c = variance[i] + slack_.dynamics, misfit = residual.squaredNorm() / c;
      group.losses[(rows.begin + i) / m] += slack_.weight * (misfit + q * std::log(c)) / 2;
      residual /= c;
      d_variance[i] = (q - misfit) / (2 * c);
    }
    inputs.middleRows(rows.begin, rows.size()) =
        group.steps.pull_back(-outputs.middleRows(rows.begin, rows.size()), d_variance);
  }
  for (Index path = 0; path < group.losses.size(); ++path) {
    dX.setZero(frames, q);
    transitions_.scatter(inputs.middleRows(path * m, m), outputs.middleRows(path * m, m),
                         slack_.weight, dX);
    group.losses[path] +=
        transitions_.opening_prior(group.X.middleRows(path * frames, frames), -1, dX);
    group.dX.middleRows(path * frames, frames) += dX;
  }
}

std::pair<RowMatrix, Vector> PathFollower::descend(RowMatrix points, Index max_iterations) const {
  const Index frames = transitions_.count_rows(), q = decoder_.input_width();
  require(points.cols() == frames * q && points.rows() > 0,
          "Each point must hold a latent for each frame.");
  LbfgsOptions options;
  options.max_iterations = max_iterations;
  options.window = 5;
  options.tolerance = 0.002 * frames;
  options.first_step = 0.05;
  const double n = decoder_.count_inputs();
  const int threads = threads_for(20.0 * points.size() * n * (n + 200));
  // Short paths fill the panels together. Long ones go singly, which shares them out more evenly.
  const Index size = std::clamp<Index>(kTile / frames, 1, count_pieces(points.rows(), threads));
  Vector losses(points.rows());
  parallel_for(count_pieces(points.rows(), size), threads, [&](Index task, int) {
    const Range own = piece(task, size, points.rows());
    std::vector<std::pair<Index, Lbfgs>> searches;
    for (Index i = own.begin; i < own.end; ++i)
      searches.emplace_back(i, Lbfgs(Vector(points.row(i)), options));
    Group group{{}, {}, {}, {}, Posterior::Batch(dynamics_)};
    while (!searches.empty()) {
      const Index count = searches.size();
      group.X.resize(count * frames, q);
      const auto flat = [&](RowMatrix& M, Index k) {
        return Eigen::Map<Vector>(&M(k * frames, 0), frames * q);
      };
      for (Index k = 0; k < count; ++k) flat(group.X, k) = searches[k].second.trial();
      evaluate(group);
      for (Index k = count - 1; k >= 0; --k) {
        auto& [i, search] = searches[k];
        search.tell(group.losses[k], flat(group.dX, k));
        if (search.running()) continue;
        points.row(i) = search.solution(), losses[i] = search.value();
        searches.erase(searches.begin() + k);
      }
    }
  });
  return {std::move(points), std::move(losses)};
}
}  // namespace kernfold
