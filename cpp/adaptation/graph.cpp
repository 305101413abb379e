#include "adaptation/graph.hpp"

#include <array>
#include <limits>

#include "adaptation/distances.hpp"
#include "adaptation/scores.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr Index kNeighbours = 6, kRun = 4096, kSteps = 20;
constexpr double kMutualWeight = 12;  // A neighbour in one direction only has weight 1.

struct Neighbour {
  double square = std::numeric_limits<double>::infinity();
  Index index = -1;
};
using Nearest = std::array<Neighbour, kNeighbours>;

std::vector<Nearest> find_nearest(MatrixView points) {
  const Index n = points.cols();
  std::vector<Nearest> nearest(n);
  const Index runs = count_pieces(n, kRun);
  for (Index run = 0; run < runs; ++run) {
    const Range range = piece(run, count_pieces(n, runs), n);
    const Rows rows = Rows::of_columns(points).take(range);
    visit_distances(rows, rows, [&](Range x, Range y, const Matrix& squares) {
      for (Index j = 0; j < y.size(); ++j) {
        Nearest& best = nearest[range.begin + y.begin + j];
        for (Index i = 0; i < x.size(); ++i) {
          if (squares(i, j) >= best.back().square || x.begin + i == y.begin + j) continue;
          Index k = kNeighbours - 1;
          for (; k > 0 && best[k - 1].square > squares(i, j); --k) best[k] = best[k - 1];
          best[k] = {squares(i, j), range.begin + x.begin + i};
        }
      }
    });
  }
  return nearest;
}
}  // namespace

NeighbourGraph::NeighbourGraph(MatrixView points) : edges_(points.cols()) {
  const std::vector<Nearest> nearest = find_nearest(points);
  for (Index i = 0; i < points.cols(); ++i) {
    for (const Neighbour& neighbour : nearest[i]) {
      const Index j = neighbour.index;
      if (j < 0) break;
      const bool mutual = std::any_of(nearest[j].begin(), nearest[j].end(),
                                      [&](const Neighbour& back) { return back.index == i; });
      edges_[i].push_back({j, mutual ? kMutualWeight : 1});
      if (!mutual) edges_[j].push_back({i, 1});
    }
  }
  for (auto& edges : edges_) {
    double total = 0;
    for (const Edge& edge : edges) total += edge.probability;
    for (Edge& edge : edges) edge.probability /= total;
  }
}

double NeighbourGraph::purity(IndicesView labels, Index n_classes) const {
  const double chance = indicators(labels, n_classes).colwise().mean().squaredNorm();
  double same = 0;
  for (Index i = 0; i < labels.size(); ++i)
    for (const auto [j, probability] : edges_[i]) same += probability * (labels[i] == labels[j]);
  return chance < 1 ? (same / labels.size() - chance) / (1 - chance) : 0;
}

Matrix NeighbourGraph::smooth(MatrixView scores, double persistence) const {
  constexpr Index kWidth = 4;  // Classes at a time: a fixed width keeps the sums in registers.
  using Slab = Eigen::Array<double, kWidth, Eigen::Dynamic>;
  Matrix result(scores.rows(), scores.cols());
  const int threads = threads_for(100.0 * kSteps * scores.size());
  parallel_for(count_pieces(scores.cols(), kWidth), threads, [&](Index task, int) {
    const Range classes = piece(task, kWidth, scores.cols());
    Slab start = Slab::Zero(kWidth, scores.rows());
    start.topRows(classes.size()) = scores.middleCols(classes.begin, classes.size()).transpose();
    Slab now = start, next = start;
    for (Index step = 0; step < kSteps; ++step, now.swap(next)) {
      for (Index i = 0; i < scores.rows(); ++i) {
        Eigen::Array<double, kWidth, 1> sum = Eigen::Array<double, kWidth, 1>::Zero();
        for (const auto [j, probability] : edges_[i]) sum += probability * now.col(j);
        next.col(i) = (1 - persistence) * start.col(i) + persistence * sum;
      }
    }
    result.middleCols(classes.begin, classes.size()) = now.topRows(classes.size()).transpose();
  });
  return result;
}
}  // namespace kernfold
