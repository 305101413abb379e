#include "gp/sparse/newton_placer.hpp"

#include <cmath>
#include <limits>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Index kStarts = 4, kPlainSteps = 2, kMaxRounds = 60, kRowsPerTask = 2 * kTile;
constexpr double kLeastGain = 2e-3;  // In nats: the mean is then within 0.06 deviations.

// The same bits wherever the vectors lie in memory, which Eigen's dot() does not promise.
double dot(const double* a, const double* b, Index size) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

// v <- H^-1 v by elimination on the lower triangle of a small positive definite H, which it spoils.
void solve_in_place(Matrix& H, Vector& v) {
  const Index q = v.size();
  for (Index k = 0; k < q; ++k)
    for (Index j = k + 1; j < q; ++j) {
      const double factor = H(j, k) / H(k, k);
      for (Index i = j; i < q; ++i) H(i, j) -= factor * H(i, k);
      v[j] -= factor * v[k];
    }
  for (Index k = q - 1; k >= 0; --k) {
    for (Index i = k + 1; i < q; ++i) v[k] -= H(i, k) * v[i];
    v[k] /= H(k, k);
  }
}

// Where residuals are large the Gauss-Newton curvature is off, and steps crawl or swing. One BFGS
// update of its lower triangle makes it agree with what the last step did to the gradient.
void correct(Matrix& H, const Vector& step, const Vector& change) {
  const Index q = step.size();
  Vector expected = Vector::Zero(q);
  for (Index j = 0; j < q; ++j)
    for (Index i = 0; i < q; ++i) expected[i] += H(std::max(i, j), std::min(i, j)) * step[j];
  const double model = dot(step.data(), expected.data(), q),
               seen = dot(step.data(), change.data(), q);
  if (!(seen > 0.05 * model && model > 0)) return;
  for (Index j = 0; j < q; ++j)
    for (Index i = j; i < q; ++i)
      H(i, j) += change[i] * change[j] / seen - expected[i] * expected[j] / model;
}

// In standard deviations.
double length(const Vector& step, const Vector& variance) {
  double sum = 0;
  for (Index q = 0; q < step.size(); ++q) sum += step[q] * step[q] / variance[q];
  return std::sqrt(sum);
}

struct Descent {
  Index row;
  Vector x, step, variance;  // The next trial is x + step.
  double loss = kInfinity, promise = 0;
  Vector gradient{};
  Matrix curvature{};
  Index steps = 0, calm = 0;
  bool explained = false, done = false;
};
}  // namespace

// Some rows, on one thread. All their descents take a step in each round.
class NewtonPlacer::Task {
 public:
  Task(const NewtonPlacer& placer, RowMatrixView Y, RowMatrix prior_mean, RowMatrix prior_variance)
      : placer_(placer),
        Y_(Y),
        prior_mean_(std::move(prior_mean)),
        prior_variance_(std::move(prior_variance)),
        q_(prior_mean_.cols()),
        batch_(*placer.posterior_),
        slopes_(q_) {}

  std::vector<Descent> run() {
    std::vector<Descent> best, others;
    const auto nearest = placer_.anchors_.choose(Y_, 1);
    for (Index row = 0; row < Y_.rows(); ++row) best.push_back(begin(row, nearest[row][0]));
    descend(best);

    std::vector<Index> doubtful;
    for (const Descent& descent : best)
      if (!descent.explained) doubtful.push_back(descent.row);
    if (doubtful.empty()) return best;
    RowMatrix rows(doubtful.size(), Y_.cols());
    for (Index i = 0; i < rows.rows(); ++i) rows.row(i) = Y_.row(doubtful[i]);
    const auto starts = placer_.anchors_.choose(rows, kStarts);
    for (Index i = 0; i < rows.rows(); ++i) {
      for (size_t k = 1; k < starts[i].size(); ++k)
        others.push_back(begin(doubtful[i], starts[i][k]));
      others.push_back(begin(doubtful[i], 0));
      others.back().x = prior_mean_.row(doubtful[i]);
    }
    descend(others, &best);
    for (Descent& other : others)
      if (other.loss < best[other.row].loss) best[other.row] = other;
    return best;
  }

 private:
  Descent begin(Index row, Index anchor) const {
    return {row, placer_.anchors_.latents().row(anchor), Vector::Zero(q_),
            prior_variance_.row(row)};
  }

  // A descent gives up if even several times its promised gain would not beat its row's `rival`.
  void descend(std::vector<Descent>& descents, const std::vector<Descent>* rivals = nullptr) {
    std::vector<Descent*> active;
    for (Descent& descent : descents) active.push_back(&descent);
    for (Index round = 0; round < kMaxRounds && !active.empty(); ++round) {
      check_interrupt();
      for (size_t first = 0; first < active.size(); first += kTile)
        advance(active.data() + first, std::min<Index>(kTile, active.size() - first));
      const auto over = [&](const Descent* d) {
        return d->done ||
               (rivals && round > 0 && d->loss - 4 * d->promise > (*rivals)[d->row].loss);
      };
      active.erase(std::remove_if(active.begin(), active.end(), over), active.end());
    }
  }

  void advance(Descent** descents, Index count) {
    RowMatrix X(count, q_);
    for (Index i = 0; i < count; ++i) X.row(i) = descents[i]->x + descents[i]->step;
    for (Index q = 0; q < q_; ++q) {
      RowMatrix nudged = X;
      nudged.col(q).array() += placer_.nudges_[q];
      slopes_[q] = batch_.predict(nudged, false).mean;
    }
    const auto& [mean, variance] = batch_.predict(X, true);
    const Index d = Y_.cols();
    RowMatrix seen(count, d), residual(count, d);
    for (Index i = 0; i < count; ++i)
      for (Index j = 0; j < d; ++j) {
        const double y = Y_(descents[i]->row, j);
        seen(i, j) = y == y;
        residual(i, j) = y == y ? mean(i, j) - y : 0;
      }
    for (Index q = 0; q < q_; ++q)
      slopes_[q] = (slopes_[q] - mean).cwiseProduct(seen) * (1 / placer_.nudges_[q]);
    const Vector observed = seen.rowwise().sum();
    const RowMatrix gradient = batch_.pull_back(residual, 0.5 * observed);
    for (Index i = 0; i < count; ++i) {
      const double* r = &residual(i, 0);
      const double error = dot(r, r, d) + observed[i] * (variance[i] - placer_.noise_);
      tell(*descents[i], i, error / placer_.noise_, observed[i], &gradient(i, 0));
    }
  }

  // `misfit` is in units of the noise, and so is about `observed` for a row that is well placed.
  void tell(Descent& descent, Index i, double misfit, double observed, const double* d_error) {
    const double* prior_variance = &prior_variance_(descent.row, 0);
    double loss = misfit / 2, distance = 0;
    gradient_.resize(q_);
    for (Index q = 0; q < q_; ++q) {
      const double offset = descent.x[q] + descent.step[q] - prior_mean_(descent.row, q);
      distance += offset * offset / prior_variance[q];
      gradient_[q] = d_error[q] / placer_.noise_ + offset / prior_variance[q];
    }
    loss += distance / 2;
    Matrix& H = descent.curvature;
    if (!(loss < descent.loss)) {
      const double refused = length(descent.step, descent.variance);
      if (descent.gradient.size() == 0) return void(descent.done = true);
      correct(H, descent.step, gradient_ - descent.gradient);
      return aim(descent, 0.4 * refused);
    }
    descent.x += descent.step;
    descent.loss = loss;
    descent.explained = misfit + distance < observed + q_ + 2 * std::sqrt(2 * observed);
    H.resize(q_, q_);
    for (Index q = 0; q < q_; ++q) {
      for (Index p = q; p < q_; ++p)
        H(p, q) = dot(&slopes_[p](i, 0), &slopes_[q](i, 0), Y_.cols()) / placer_.noise_;
      H(q, q) += 1 / prior_variance[q];
    }
    descent.variance = H.diagonal().cwiseInverse();
    if (descent.steps++ >= kPlainSteps) correct(H, descent.step, gradient_ - descent.gradient);
    descent.gradient = gradient_;
    aim(descent, kInfinity);
  }

  // Sets the next step, of at most this length.
  void aim(Descent& descent, double longest) {
    descent.step = -descent.gradient;
    solve_in_place(scratch_ = descent.curvature, descent.step);
    descent.step *= std::min(1.0, longest / length(descent.step, descent.variance));
    descent.promise = -0.5 * dot(descent.gradient.data(), descent.step.data(), q_);
    // A corrected curvature can be far too high, so its word is taken only the second time.
    const bool plain = descent.steps <= kPlainSteps && longest == kInfinity;
    descent.done = !(descent.promise > kLeastGain) && (plain || descent.calm++ > 0);
  }

  const NewtonPlacer& placer_;
  const RowMatrixView Y_;
  const RowMatrix prior_mean_, prior_variance_;
  const Index q_;
  Posterior::Batch batch_;
  std::vector<RowMatrix> slopes_;  // Of the observed columns, along each dimension.
  Matrix scratch_;
  Vector gradient_;
};

NewtonPlacer::NewtonPlacer(std::shared_ptr<const Posterior> posterior, RowMatrixView anchors,
                           double noise)
    : posterior_(non_null(std::move(posterior))), anchors_(*posterior_, anchors), noise_(noise) {
  require(noise > 0, "Placing rows needs a positive noise variance.");
  const Vector range = anchors.colwise().maxCoeff() - anchors.colwise().minCoeff();
  nudges_ = 1e-5 * (range.array() > 1e-3).select(range, 1.0);
}

NewtonPlacer::Placed NewtonPlacer::place(RowMatrixView Y, RowMatrixView prior_mean,
                                         RowMatrixView prior_variance) const {
  const Index n = Y.rows(), q = posterior_->input_width(), priors = prior_mean.rows();
  require(Y.cols() == posterior_->output_width(), "Rows must be as wide as the model's.");
  require((priors == 1 || priors == n) && prior_variance.rows() == priors &&
              prior_mean.cols() == q && prior_variance.cols() == q,
          "The prior must have a mean and a variance for each latent.");
  Placed placed{RowMatrix(n, q), RowMatrix(n, q)};
  if (n == 0) return placed;
  const double m = posterior_->count_inputs();
  const int threads = threads_for(5.0 * n * m * (4 * m + 2 * (q + 2) * (Y.cols() + 30)));
  const Index rounds =
      std::max<Index>(count_pieces(n, kRowsPerTask * threads), threads > 1 ? 2 : 1);
  const Index step = count_pieces(n, rounds * threads);
  parallel_for(count_pieces(n, step), threads, [&](Index index, int) {
    const Range rows = piece(index, step, n);
    const auto own = [&](RowMatrixView prior) -> RowMatrix {
      if (priors == 1) return prior.replicate(rows.size(), 1);
      return prior.middleRows(rows.begin, rows.size());
    };
    Task task(*this, Y.middleRows(rows.begin, rows.size()), own(prior_mean), own(prior_variance));
    for (const Descent& descent : task.run()) {
      placed.mean.row(rows.begin + descent.row) = descent.x;
      placed.variance.row(rows.begin + descent.row) = descent.variance;
    }
  });
  return placed;
}
}  // namespace kernfold
