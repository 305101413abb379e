#pragma once
#include <atomic>
#include <functional>
#include <vector>

#include "linalg/panels.hpp"

namespace kernfold {
// One tile of the lower triangle of an ordinary matrix, as a Cholesky::Fill gives it.
void copy_lower(MatrixView K, Tile tile, PanelMatrix& L);

// K = L L' for an n x n matrix, tiled across threads, in n^2 / 2 numbers that are allocated once.
// The factor's bits do not depend on the number of threads.
class Cholesky {
 public:
  // Writes the lower triangle of K within one tile. Entries in the padding are ignored.
  using Fill = std::function<void(PanelMatrix& K, Tile tile, int thread)>;

  explicit Cholesky(Index n);
  void resize(Index n);  // To at most the size that it was built with. Does not allocate.

  // False if K is not numerically positive definite, after which the factor is unusable.
  // Each tile is filled just before it is factored, so K never passes through main memory.
  bool factor(const Fill& fill, int threads);
  bool factor(MatrixView K);  // Reads the lower triangle.

  Index size() const { return n_; }
  const PanelMatrix& lower() const { return L_; }  // Padded with the identity.
  double log_determinant() const;                  // Of K.

  // X(rows, :) <- X(rows, :) L^-T, on one thread. X has n columns. `rows` may end within a
  // panel, which saves work and leaves the rest of that panel with no meaning.
  void whiten_rows(PanelMatrix& X, Range rows) const;

  // X(rows, :) <- X(rows, :) L^-1, on one thread. After whiten_rows(), this completes X K^-1.
  void unwhiten_rows(PanelMatrix& X, Range rows) const;

  // U(rows, :) <- those rows of L^-T, on one thread. U is upper triangular, and K^-1 = U U'.
  void invert_rows(PanelMatrix& U, Range rows) const;

  // How many of `rows` to give those two at a time, to make at least `tasks` tasks if it can.
  static Index rows_per_task(Index rows, Index tasks) {
    return std::min(kTile, padded(count_pieces(rows, tasks)));
  }

  // L^-1 B and K^-1 B for B (n, m), in n^2 m and 2 n^2 m operations.
  Matrix whiten(MatrixView B) const { return apply(B, false); }
  Matrix solve(MatrixView B) const { return apply(B, true); }

  Vector inverse_diagonal() const;  // Of K^-1, in n^3 / 3 operations.

 private:
  Matrix apply(MatrixView B, bool both_factors) const;

  bool factor_diagonal_tile(Range range);
  bool factor_diagonal_block(Index first);
  void whiten_tile(PanelMatrix& X, Tile tile) const;
  void finish_column(PanelMatrix& X, Range rows, Index tile_begin, Index col) const;

  Index n_;
  PanelMatrix L_;
  Vector reciprocal_;                         // 1 / diag(L)
  std::vector<std::atomic<Index>> finished_;  // Columns of L done, for each row of tiles.
};
}  // namespace kernfold
