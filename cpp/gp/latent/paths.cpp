#include "gp/latent/paths.hpp"

#include <cmath>
#include <limits>
#include <queue>

#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
using Link = std::pair<double, Index>;  // A length, and the row that it leads to.
using Graph = std::vector<std::vector<Link>>;

Graph neighbour_graph(RowMatrixView squares, Index k) {
  const Index n = squares.rows();
  Graph graph(n);
  parallel_for(count_pieces(n, 32), threads_for(100.0 * n * n), [&](Index task, int) {
    for (Index i = 32 * task; i < piece(task, 32, n).end; ++i) {
      std::vector<Link>& near = graph[i];
      near.reserve(2 * k);
      for (Index j = 0; j < n; ++j) {
        if (j >= k && !(squares(i, j) < near.back().first)) continue;
        if (j >= k) near.pop_back();
        const Link link{squares(i, j), j};
        near.insert(std::upper_bound(near.begin(), near.end(), link), link);
      }
      for (Link& link : near) link.first = std::sqrt(std::max(link.first, 0.0));
    }
  });
  for (Index i = 0; i < n; ++i)
    for (Index j = 0; j < k; ++j) {
      const auto [length, other] = graph[i][j];
      std::vector<Link>& theirs = graph[other];
      const auto leads_back = [i](const Link& link) { return link.second == i; };
      if (std::none_of(theirs.begin(), theirs.begin() + k, leads_back))
        theirs.push_back({length, i});
    }
  return graph;
}
}  // namespace

RowMatrix all_squared_distances(RowMatrixView Y) {
  const Index n = Y.rows(), step = Y.cols() > 64 ? 96 : 24;  // A deep product needs a wide block.
  const Eigen::ArrayXd norms = Y.rowwise().squaredNorm();
  RowMatrix squares = large<RowMatrix>(n, n);
  const int threads = threads_for(n * n * (2.0 * Y.cols() + 100));
  parallel_for(count_pieces(n, step), threads, [&](Index task, int) {
    const Range rows = piece(task, step, n);
    const Matrix products =
        product_tn(Y.transpose(), Y.middleRows(rows.begin, rows.size()).transpose());
    for (Index i = rows.begin; i < rows.end; ++i) {
      squares.row(i) = (norms + norms[i] - 2 * products.col(i - rows.begin).array()).max(0);
      squares(i, i) = 0;
    }
  });
  return squares;
}

// Dijkstra's method.
RowMatrix path_lengths(RowMatrixView squared_distances, Index k, IndicesView sources) {
  const Index n = squared_distances.rows();
  require(squared_distances.cols() == n && 0 < k && k <= n &&
              (sources.array() >= 0 && sources.array() < n).all(),
          "Paths need a square matrix, and neighbours and sources among its rows.");
  const Graph graph = neighbour_graph(squared_distances, k);
  RowMatrix lengths(sources.size(), n);
  parallel_for(sources.size(), threads_for(500.0 * lengths.size() * k), [&](Index task, int) {
    auto best = lengths.row(task).setConstant(std::numeric_limits<double>::infinity());
    std::priority_queue<Link, std::vector<Link>, std::greater<>> frontier;
    frontier.push({best[sources[task]] = 0, sources[task]});
    while (!frontier.empty()) {
      const auto [so_far, row] = frontier.top();
      frontier.pop();
      if (so_far > best[row]) continue;
      for (const auto& [length, next] : graph[row])
        if (so_far + length < best[next]) frontier.push({best[next] = so_far + length, next});
    }
  });
  return lengths;
}
}  // namespace kernfold
