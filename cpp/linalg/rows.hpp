#pragma once
#include <cstdint>
#include <functional>
#include <vector>

#include "linalg/progress.hpp"
#include "linalg/types.hpp"

namespace kernfold {
using Indices = Eigen::Matrix<std::int64_t, Eigen::Dynamic, 1>;
using IndicesView = Eigen::Ref<const Indices>;

// An n x D matrix X = diag(scales) stored - U M', where `stored` is dense or sparse and belongs to
// the caller. Taking, scaling and centring rows never copy it, so sparse data stay sparse.
// U M' is subtracted after each product: remove an offset that dwarfs the data beforehand.
class Rows {
 public:
  struct Stored {
    const double* values;
    const std::int64_t* columns;  // Of each value; null if the matrix is dense.
    Index size;
  };

  // Receives consecutive rows of X B, and may overwrite them. `task` is below max_threads().
  using Visit = std::function<void(Range rows, Eigen::Ref<Matrix> block, Index task)>;

  static Rows of_columns(
      MatrixView A);  // X = A'. A must be a matrix or a block, not an expression.
  static Rows compressed(VectorView values, IndicesView columns, IndicesView starts, Index cols);

  Index rows() const { return static_cast<Index>(values_.size()); }
  Index cols() const { return cols_; }
  bool is_sparse() const { return sparse_; }
  double stored_size() const;
  Stored stored(Index i) const {
    return sparse_ ? Stored{values_[i], columns_[i], sizes_[i]}
                   : Stored{values_[i], nullptr, cols_};
  }

  Rows followed_by(const Rows& more) const;      // Both dense or both sparse, and with no U M'.
  Rows with_values(const double* values) const;  // This pattern, read in order from `values`.
  Rows take(IndicesView indices) const;
  Rows take(Range range) const;
  Rows scaled(VectorView factors) const;         // diag(factors) X
  Rows minus(MatrixView U, MatrixView M) const;  // X - U M'
  Rows centred() const;
  Rows centred_on(VectorView mean) const;

  Matrix times(MatrixView B) const;             // X B
  Matrix transposed_times(MatrixView C) const;  // X' C

  // X' f(X B) in one pass over the data, where `visit` applies f to a few rows at a time.
  Matrix there_and_back(MatrixView B, const Visit& visit) const;

  Vector mean() const;
  Vector squared_norms() const;
  Matrix transposed_block(Range rows, Range cols) const;  // X(rows, cols)', written out.

  // The lower triangles of X' X and X X', for dense data. What lies above is finite.
  Matrix column_gram(const Progress& progress = unwatched) const;
  Matrix row_gram(const Progress& progress = unwatched) const;

 private:
  void write_row(Index i, Range cols, double* out) const;
  Matrix sweep(const MatrixView* B, Index width, const Visit& visit, bool back) const;

  Index cols_ = 0;
  bool sparse_ = false;
  std::vector<const double*> values_;
  std::vector<const std::int64_t*> columns_;
  std::vector<Index> sizes_;
  Vector scales_;
  Matrix U_, M_;
};

// The indices as a vector that Rows::take and Eigen's indexing accept.
inline Eigen::Map<const Indices> view(const std::vector<std::int64_t>& indices) {
  return {indices.data(), static_cast<Index>(indices.size())};
}
}  // namespace kernfold
