#include "adaptation/landmarks.hpp"

#include <map>
#include <memory>
#include <numeric>

#include "adaptation/distances.hpp"
#include "adaptation/mmd.hpp"
#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"
#include "linalg/simplex.hpp"

namespace kernfold {
namespace {
using Members = std::vector<std::int64_t>;

// Some source rows, with what all the kernels need to know of them.
struct Block {
  Block(MatrixView points, const Indices& labels)
      : squares(squared_distances(points, points)), original(labels.size()) {
    squares.diagonal().setZero();
    std::map<Index, Index> numbers;
    for (const Index label : labels) numbers.emplace(label, numbers.size());
    set = {Indices(labels.size()), Vector::Zero(numbers.size())};
    copies.setZero(labels.size());
    for (Index j = 0; j < labels.size(); ++j) {
      set.masses[set.groups[j] = numbers[labels[j]]] += 1;
      Index i = 0;
      while (i < j && (squares(i, j) > 0 || labels[i] != labels[j])) ++i;
      if (i == j) distinct.push_back(j);
      copies[original[j] = i == j ? j : original[i]] += 1;
    }
    set.masses /= labels.size();
  }

  Matrix squares;
  Simplices set;
  Members distinct;  // The rows that repeat no earlier row of their class.
  Indices original;  // For each row, the distinct row that it equals.
  Vector copies;     // For each distinct row, how many equal it.
};

struct Workspace {
  explicit Workspace(Index n) : cholesky(n) {}
  Matrix K;
  Cholesky cholesky;
};

// Dot products in kernel space, measured from the target's mean, so that w'K w is the squared MMD
// of a source with weights w. They are divided by `spread`, which makes them of order 1.
void fill_kernel(const Matrix& squares, double precision, const Vector& offsets, double spread,
                 Matrix& K) {
  if (K.rows() != squares.rows()) K = large(squares.rows(), squares.cols());
  const double *offset = offsets.data(), unit = 1 / spread;
  for (Index j = 0; j < K.cols(); ++j) {
    const double *in = squares.col(j).data(), own = offset[j];
    double* out = K.col(j).data();
#pragma omp simd
    for (Index i = 0; i < K.rows(); ++i)
      out[i] = (decay_minus_one(precision * in[i]) + (offset[i] + own)) * unit;
  }
}

// The weights whose quadratic forms are the three squared MMDs of Landmarks.
Matrix contrasts(const Vector& weights, double threshold, double target_size) {
  const double n = weights.size(), moved = (weights.array() > threshold).count();
  Matrix V(weights.size(), 3);
  V.col(0) = weights;
  V.col(1).setConstant(1 / n);
  for (Index i = 0; i < weights.size(); ++i)
    V(i, 2) = weights[i] > threshold ? -1 / (target_size + moved) : 1 / (n - moved);
  if (moved == n) V.col(2).setConstant(std::numeric_limits<double>::quiet_NaN());
  return V;
}

std::vector<Members> deal(IndicesView labels, Index n_blocks) {
  Members order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return labels[a] < labels[b]; });
  std::vector<Members> blocks(n_blocks);
  for (Index i = 0; i < labels.size(); ++i) blocks[i % n_blocks].push_back(order[i]);
  return blocks;
}
}  // namespace

Landmarks select_landmarks(MatrixView source, IndicesView labels, MatrixView target,
                           double target_size, VectorView precisions, Index n_blocks,
                           const Progress& progress) {
  const Index n_scales = precisions.size();
  const Rows target_rows = Rows::of_columns(target);
  const Matrix to_target =
      kernel_means(target_rows, Rows::of_columns(source), precisions, part_of(progress, 0, 0.25));
  const Vector within_target = kernel_means(target_rows, precisions);

  const Vector zero = Vector::Zero(n_scales);
  Landmarks result{Matrix(source.cols(), n_scales), zero, zero, zero, zero, zero};
  const Index largest = count_pieces(source.cols(), n_blocks);
  const int threads = threads_for(500.0 * largest * largest * n_scales);
  std::vector<std::unique_ptr<Workspace>> workspaces(threads);
  std::atomic<Index> solved{0};
  for (const Members& members : deal(labels, n_blocks)) {
    const auto rows = view(members);
    const Block block(source(Eigen::seqN(0, source.rows()), rows), labels(rows));
    const double share = 1.0 * rows.size() / source.cols(), typical = block.squares.mean();
    parallel_for(n_scales, threads, [&](Index q, int thread) {
      if (!workspaces[thread]) workspaces[thread] = std::make_unique<Workspace>(largest);
      auto& [K, cholesky] = *workspaces[thread];
      const Vector offsets = within_target[q] / 2 - to_target(rows, q).array();
      const double spread = std::max(2 * offsets.mean(), 1e-300);
      fill_kernel(block.squares, precisions[q], offsets, spread, K);
      const bool narrow = precisions[q] * typical > 2.5;
      const auto [x, gap] = minimize_on_simplices(K, block.set, block.distinct, narrow, cholesky);
      const Vector weights = x(block.original).cwiseQuotient(block.copies(block.original));

      const Matrix V = contrasts(weights, kLandmarkThreshold / share, share * target_size);
      const Vector squares = spread * V.cwiseProduct(Rows::of_columns(K).times(V)).colwise().sum();
      result.weights(rows, q) = share * weights;
      result.gaps[q] += share * spread * gap, result.spreads[q] += share * spread;
      result.weighted[q] += share * squares[0];
      result.before[q] += share * squares[1], result.after[q] += share * squares[2];
      progress(0.3 + 0.7 * ++solved / (n_blocks * n_scales));
    });
  }
  return result;
}
}  // namespace kernfold
