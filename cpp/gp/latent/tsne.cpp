#include "gp/latent/tsne.hpp"

#include <cmath>

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
using Floats = Eigen::ArrayXXf;
constexpr Index kRowsPerTask = 16;
constexpr float kExaggeration = 12;

// Calls body(i, scratch) for each of n rows, where scratch is (n, 2).
template <class Body>
void for_each_row(Index n, double flops_per_pair, Body body) {
  parallel_for(count_pieces(n, kRowsPerTask), threads_for(flops_per_pair * n * n),
               [&](Index task, int) {
                 const Range rows = piece(task, kRowsPerTask, n);
                 Floats scratch(n, 2);
                 for (Index i = rows.begin; i < rows.end; ++i) body(i, scratch);
               });
}

// Each row's Gaussian weights on the others, with the width found by bisection; then symmetrised.
Floats affinities(RowMatrixView squared_distances, double perplexity) {
  const Index n = squared_distances.rows();
  Floats P(n, n);
  for_each_row(n, 200, [&](Index i, Floats& scratch) {
    auto d = scratch.col(0);
    auto p = P.col(i);
    d = squared_distances.row(i).cast<float>();
    d[i] = d.maxCoeff();
    d = (d - d.minCoeff()) / (d.mean() + 1e-30f);
    float log_rate = 8;
    for (float step = 8; step > 1e-3f; step /= 2) {
      const float rate = std::exp(log_rate);
      p = (-rate * d).max(-40.0f).exp();
      p[i] = 0;
      const float total = p.sum();
      p /= total;
      const float entropy = std::log(total) + rate * (p * d).sum();
      log_rate += entropy > std::log(perplexity) ? step : -step;
    }
  });
  parallel_for(count_pieces(n, kRowsPerTask), threads_for(100.0 * n * n), [&](Index task, int) {
    const Range cols = piece(task, kRowsPerTask, n);
    for (Index i = 0; i < cols.end; ++i)
      for (Index j = std::max(cols.begin, i + 1); j < cols.end; ++j)
        P(i, j) = P(j, i) = (P(i, j) + P(j, i)) / (2 * n);
  });
  return P;
}
}  // namespace

Matrix tsne(RowMatrixView squared_distances, RowMatrixView start, double perplexity,
            Index iterations) {
  const Index n = start.rows(), dimensions = start.cols();
  require(n > 1 && dimensions > 0 && squared_distances.rows() == n && squared_distances.cols() == n,
          "t-SNE needs the distances between the rows of its start, of which two at least.");
  const Floats P = affinities(squared_distances, perplexity);
  Floats X = start.cast<float>(), attraction = X, repulsion = X;
  Floats velocity = Floats::Zero(n, dimensions), gain = Floats::Ones(n, dimensions);
  Eigen::ArrayXf totals(n);

  for (Index iteration = 0; iteration < iterations; ++iteration) {
    for_each_row(n, 8.0 * dimensions + 8, [&](Index i, Floats& scratch) {
      auto w = scratch.col(0);
      w = 1 + (X(i, 0) - X.col(0)).square();
      for (Index q = 1; q < dimensions; ++q) w += (X(i, q) - X.col(q)).square();
      w = 1 / w;
      w[i] = 0;
      totals[i] = w.sum();
      for (Index q = 0; q < dimensions; ++q) {
        auto pull = scratch.col(1);
        pull = w * (X(i, q) - X.col(q));
        attraction(i, q) = (P.col(i) * pull).sum();
        repulsion(i, q) = (w * pull).sum();
      }
    });
    const bool early = iteration < iterations / 4;
    const float exaggeration = early ? kExaggeration : 1;
    const Floats gradient = exaggeration * attraction - repulsion / totals.sum();
    gain = (gradient * velocity < 0).select(gain + 0.2f, 0.8f * gain).max(0.01f);
    // The step n / exaggeration is that of Belkina et al. (2019).
    velocity = (early ? 0.5f : 0.8f) * velocity - (n / exaggeration) * gain * gradient;
    X += velocity;
  }
  return X.cast<double>();
}
}  // namespace kernfold
