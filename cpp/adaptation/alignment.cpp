#include "adaptation/alignment.hpp"

#include <optional>

#include "adaptation/graph.hpp"
#include "adaptation/ridge.hpp"
#include "adaptation/scores.hpp"
#include "linalg/order.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr Index kRounds = 12, kRehearsalRounds = 6, kSmoothRounds = 8;
constexpr double kSharpness = 10;  // Of a guess, for scores of unit spread.
constexpr double kBalance = 0.8;   // 1 would force the shares on the guesses, and 0 ignore them.
constexpr double kLoose = 0.6, kTight = 0.8, kMaxPersistence = 0.9;
constexpr Index kPurityPoints = 1500;
constexpr double kFullyPenalisedPoints = 3000;

// Targets for the regression. Centred on equal shares, large classes would grow round by round;
// centred on the expected shares, small ones would. So take the middle.
Matrix centred(const Matrix& P, const Vector& shares) {
  const Vector centre = (shares.array() + 1.0 / shares.size()) / 2;
  return P.rowwise() - centre.transpose();
}

// Class probabilities, drawn towards the expected shares by damped Sinkhorn steps.
Matrix guess(MatrixView scores, const Vector& shares) {
  Matrix P = kSharpness / spread(scores) * scores;
  softmax(P);
  Vector boosts = Vector::Ones(P.cols());
  for (int step = 0; step < 8; ++step) {
    const Vector inverse_sums = P.lazyProduct(boosts).cwiseInverse();
    const Vector totals = boosts.cwiseProduct(P.transpose().lazyProduct(inverse_sums)) / P.rows();
    boosts = (boosts.array() * shares.array() / (totals.array() + 1e-9)).pow(kBalance);
  }
  P = P * boosts.asDiagonal();
  P.array().colwise() /= P.rowwise().sum().eval().array();
  return centred(P, shares);
}

// Self-training with the labels of the first points, on the rest.
class Learner {
 public:
  // `all` factors the ridge regression on every point, and `leverages` ends with the rest's.
  Learner(const Rows& features, MatrixView targets, const Vector& shares, const Cholesky& all,
          const Vector& leverages)
      : rest_(features.take(Range{targets.rows(), features.rows()})),
        moments_(features.take(Range{0, targets.rows()}).transposed_times(targets)),
        shares_(shares),
        all_(all),
        leverages_(leverages.tail(rest_.rows())) {}

  // The scores of the rest under the labels alone, whose ridge regression `labelled` factors.
  Matrix first_scores(const Cholesky& labelled) const {
    return rest_.times(labelled.solve(moments_));
  }

  Matrix weights(MatrixView guesses) const {
    return all_.solve(moments_ + rest_.transposed_times(guesses));
  }

  // Each point's new scores leave its own guess out, or every guess would confirm itself.
  Matrix improve(Matrix scores, Index rounds, const Progress& progress = unwatched) const {
    for (Index round = 0; round < rounds; ++round) {
      progress(1.0 * round / rounds);
      const Matrix guesses = guess(scores, shares_);
      scores = rest_.times(weights(guesses)) - leverages_.asDiagonal() * guesses;
      scores.array().colwise() /= 1 - leverages_.array();
    }
    return scores;
  }

 private:
  Rows rest_;
  Matrix moments_;
  Vector shares_;
  const Cholesky& all_;
  Vector leverages_;
};

double persistence_for(double purity) {
  return kMaxPersistence * std::clamp((purity - kLoose) / (kTight - kLoose), 0.0, 1.0);
}

double labelled_purity(MatrixView points, IndicesView labels, Index n_classes) {
  const Indices some = spread_indices(labels.size(), kPurityPoints);
  const Matrix sample = points(Eigen::seqN(0, points.rows()), some);
  return NeighbourGraph(sample).purity(labels(some), n_classes);
}

double correlation(Matrix A, Matrix B) {
  A.rowwise() -= A.colwise().mean().eval(), B.rowwise() -= B.colwise().mean().eval();
  return A.cwiseProduct(B).sum() / std::max(A.norm() * B.norm(), 1e-300);
}
}  // namespace

Alignment align(MatrixView points, MatrixView anchors, IndicesView labels, Index n_classes,
                VectorView sample_weight, Index n_shown, MatrixView rival,
                VectorView expected_shares, const Progress& progress) {
  const Index n = points.cols(), n_labelled = labels.size();
  const Matrix columns = anchor_features(points, anchors);
  // More rows do not make the source more like the target, so they must not weaken the penalty.
  const Matrix penalty = std::max(1.0, n / kFullyPenalisedPoints) * anchor_penalty(anchors);
  const Rows features = Rows::of_columns(columns);
  const Rows labelled = features.take(Range{0, n_labelled});
  const Rows unlabelled = features.take(Range{n_labelled, n});
  const Matrix Y = indicators(labels, n_classes);
  const Vector shares = Y.colwise().mean();
  const Matrix targets = sample_weight.asDiagonal() * centred(Y, expected_shares);

  const Rows weighted = labelled.scaled(sample_weight.cwiseSqrt());
  const Matrix G_shown =
      weighted.take(Range{0, n_shown}).column_gram(part_of(progress, 0.05, 0.15));
  const Matrix G_labelled =
      G_shown + weighted.take(Range{n_shown, n_labelled}).column_gram(part_of(progress, 0.15, 0.2));
  const Matrix G_unlabelled = unlabelled.column_gram(part_of(progress, 0.2, 0.35));
  const Cholesky all = factor_ridge(G_labelled + G_unlabelled, penalty);
  const Vector leverage = leverages(features.take(Range{n_shown, n}), all);

  Alignment result{{}, Matrix(0, n_classes), Matrix(0, n_classes), 0, 0};
  if (n_shown < n_labelled) {
    const double hidden = 1.0 * (n_labelled - n_shown) / (n - n_shown);
    const Learner learner(features, targets.topRows(n_shown),
                          hidden * shares + (1 - hidden) * expected_shares, all, leverage);
    const Matrix first = learner.first_scores(factor_ridge(G_shown, penalty));
    result.rehearsal = learner.improve(first, kRehearsalRounds, part_of(progress, 0.45, 0.55))
                           .topRows(n_labelled - n_shown);
  }
  if (n == n_labelled) {
    result.weights = all.solve(labelled.transposed_times(targets));
    return result;
  }

  const Learner learner(features, targets, expected_shares, all, leverage);
  const Matrix first = learner.first_scores(factor_ridge(G_labelled, penalty));
  Matrix scores = learner.improve(first, kRounds, part_of(progress, 0.55, 0.75));
  // Where classes are tight clusters in both domains, start again and label whole clusters.
  if (const double purity = labelled_purity(points, labels, n_classes); purity > kLoose) {
    const NeighbourGraph graph(points.rightCols(n - n_labelled));
    const double persistence =
        persistence_for(std::min(purity, graph.purity(best_classes(scores), n_classes)));
    if (persistence > 0) {
      scores = first;
      for (Index round = 0; round < kSmoothRounds; ++round) {
        progress(0.8 + 0.2 * round / kSmoothRounds);
        scores = learner.improve(graph.smooth(scores, persistence), 1);
      }
    }
  }
  const Matrix guesses = guess(scores, expected_shares);
  result.weights = learner.weights(guesses);
  result.scores = unlabelled.times(result.weights);

  const Cholesky reverse = factor_ridge(G_unlabelled, penalty);
  const auto skill = [&](const Matrix& taught) {
    return correlation(labelled.times(reverse.solve(unlabelled.transposed_times(taught))), Y);
  };
  result.reverse_skill = skill(guesses),
  result.rival_reverse_skill = skill(guess(rival, expected_shares));
  return result;
}
}  // namespace kernfold
