#include "linalg/rows.hpp"

#include <utility>

#include "linalg/parallel.hpp"
#include "linalg/product.hpp"
#include "linalg/thin.hpp"

namespace kernfold {
namespace {
constexpr Index kThin = 32;       // Above this many columns, a general product is faster.
constexpr Index kSweepRows = 16;  // Stay in cache between the two halves of a sweep.
}  // namespace

Rows Rows::of_columns(MatrixView A) {
  Rows X;
  X.cols_ = A.rows();
  X.values_.resize(A.cols());
  for (Index i = 0; i < A.cols(); ++i) X.values_[i] = A.col(i).data();
  X.scales_.setOnes(X.rows());
  X.U_.resize(X.rows(), 0), X.M_.resize(X.cols(), 0);
  return X;
}

Rows Rows::compressed(VectorView values, IndicesView columns, IndicesView starts, Index cols) {
  const Index n = starts.size() - 1;
  require(n >= 0 && starts[0] >= 0 && starts[n] <= std::min(values.size(), columns.size()) &&
              (starts.tail(n).array() >= starts.head(n).array()).all() &&
              (columns.array() >= 0 && columns.array() < cols).all(),
          "The sparse matrix is malformed: its indices point outside it.");
  Rows X;
  X.cols_ = cols, X.sparse_ = true;
  for (Index i = 0; i < n; ++i) {
    X.values_.push_back(values.data() + starts[i]);
    X.columns_.push_back(columns.data() + starts[i]);
    X.sizes_.push_back(starts[i + 1] - starts[i]);
  }
  X.scales_.setOnes(n);
  X.U_.resize(n, 0), X.M_.resize(cols, 0);
  return X;
}

double Rows::stored_size() const {
  double size = sparse_ ? 0 : 1.0 * rows() * cols();
  for (const Index count : sizes_) size += count;
  return size;
}

Rows Rows::followed_by(const Rows& more) const {
  require(more.cols_ == cols_ && more.sparse_ == sparse_ && U_.cols() + more.U_.cols() == 0,
          "Only plain rows of one kind and width can be stacked.");
  Rows X = *this;
  X.values_.insert(X.values_.end(), more.values_.begin(), more.values_.end());
  X.columns_.insert(X.columns_.end(), more.columns_.begin(), more.columns_.end());
  X.sizes_.insert(X.sizes_.end(), more.sizes_.begin(), more.sizes_.end());
  X.scales_.resize(X.rows()), X.U_.resize(X.rows(), 0);
  X.scales_ << scales_, more.scales_;
  return X;
}

Rows Rows::with_values(const double* values) const {
  Rows X = *this;
  for (Index i = 0; i < rows(); values += stored(i++).size) X.values_[i] = values;
  return X;
}

Rows Rows::take(IndicesView indices) const {
  Rows X;
  X.cols_ = cols_, X.sparse_ = sparse_, X.M_ = M_;
  X.values_.reserve(indices.size());
  for (const Index i : indices) {
    require(i >= 0 && i < rows(), "A row index is out of range.");
    X.values_.push_back(values_[i]);
    if (sparse_) X.columns_.push_back(columns_[i]), X.sizes_.push_back(sizes_[i]);
  }
  X.scales_ = scales_(indices);
  X.U_ = U_(indices, Eigen::seqN(0, U_.cols()));
  return X;
}

Rows Rows::take(Range range) const {
  return take(Indices::LinSpaced(range.size(), range.begin, range.end - 1));
}

Rows Rows::scaled(VectorView factors) const {
  require(factors.size() == rows(), "There must be one factor for each row.");
  Rows X = *this;
  X.scales_.array() *= factors.array();
  X.U_.array().colwise() *= factors.array();
  return X;
}

Rows Rows::minus(MatrixView U, MatrixView M) const {
  require(U.rows() == rows() && M.rows() == cols() && U.cols() == M.cols(),
          "U M' must have the shape of the rows.");
  Rows X = *this;
  X.U_.conservativeResize(rows(), U_.cols() + U.cols());
  X.M_.conservativeResize(cols(), M_.cols() + M.cols());
  X.U_.rightCols(U.cols()) = U;
  X.M_.rightCols(M.cols()) = M;
  return X;
}

Vector Rows::mean() const { return transposed_times(Matrix::Ones(rows(), 1)) / rows(); }
Rows Rows::centred() const { return centred_on(mean()); }
Rows Rows::centred_on(VectorView mean) const { return minus(Matrix::Ones(rows(), 1), mean); }

// Forms each block of X B (if B is given), shows it to `visit`, and sums X' block (if `back`).
Matrix Rows::sweep(const MatrixView* B, Index width, const Visit& visit, bool back) const {
  const Index tasks = threads_for(8 * stored_size() * (1 + width / 2));
  const Index step = count_pieces(count_pieces(rows(), kSweepRows), tasks) * kSweepRows;
  const Matrix MB = B ? product_tn(M_, *B) : Matrix();
  const Matrix Bt = B && sparse_ ? Matrix(B->transpose()) : Matrix();
  std::vector<Matrix> sums(tasks), corrections(tasks);  // Sparse sums are held transposed.
  parallel_for(tasks, tasks, [&](Index task, int) {
    Matrix &sum = sums[task], buffer(kSweepRows, width);
    if (back) sum.setZero(sparse_ ? width : cols_, sparse_ ? cols_ : width);
    corrections[task].setZero(U_.cols(), width);
    Vector line(width);
    const Range mine = piece(task, step, rows());
    for (Index first = mine.begin; first < mine.end; first += kSweepRows) {
      if (first % 256 == 0) check_interrupt();
      const Index count = std::min(kSweepRows, mine.end - first);
      auto block = buffer.topRows(count);
      const auto scales = scales_.segment(first, count).array();
      if (B) {
        if (!sparse_) dot_each(&values_[first], *B, block);
        for (Index i = first; sparse_ && i < first + count; ++i) {
          line.setZero();
          for (Index k = 0; k < sizes_[i]; ++k) line += values_[i][k] * Bt.col(columns_[i][k]);
          block.row(i - first) = line;
        }
        block.array().colwise() *= scales;
        if (U_.cols() > 0) block -= U_.middleRows(first, count).lazyProduct(MB);
      }
      visit({first, first + count}, block, task);
      if (!back) continue;
      corrections[task] += U_.middleRows(first, count).transpose().lazyProduct(block);
      block.array().colwise() *= scales;
      if (!sparse_) add_combinations(&values_[first], block, sum);
      for (Index i = first; sparse_ && i < first + count; ++i) {
        line = block.row(i - first);
        for (Index k = 0; k < sizes_[i]; ++k) sum.col(columns_[i][k]) += values_[i][k] * line;
      }
    }
  });
  if (!back) return {};
  for (Index task = 1; task < tasks; ++task) {
    sums[0] += std::exchange(sums[task], Matrix());
    corrections[0] += corrections[task];
  }
  if (sparse_) sums[0].transposeInPlace();
  for (Index r = 0; r < M_.cols(); ++r) sums[0].noalias() -= M_.col(r) * corrections[0].row(r);
  return std::move(sums[0]);
}

Matrix Rows::times(MatrixView B) const {
  require(B.rows() == cols(), "B must have one row for each column of the data.");
  Matrix result(rows(), B.cols());
  if (sparse_ || B.cols() <= std::min(kThin, 2 + cols_ / 16) || rows() <= kSweepRows) {
    const Visit keep = [&](Range range, Eigen::Ref<Matrix> block, Index) {
      result.middleRows(range.begin, range.size()) = block;
    };
    sweep(&B, B.cols(), keep, false);
    return result;
  }
  const int threads = threads_for(2 * stored_size() * B.cols());
  const Index step = std::min<Index>(192, count_pieces(rows(), threads));
  parallel_for(count_pieces(rows(), step), threads, [&](Index task, int) {
    const Range range = piece(task, step, rows());
    result.middleRows(range.begin, range.size()) =
        product_tn(transposed_block(range, {0, cols_}), B);
  });
  return result;
}

Matrix Rows::transposed_times(MatrixView C) const {
  require(C.rows() == rows(), "C must have one row for each row of the data.");
  if (sparse_ || C.cols() <= kThin || rows() > cols_) {
    const Visit load = [&](Range range, Eigen::Ref<Matrix> block, Index) {
      block = C.middleRows(range.begin, range.size());
    };
    return sweep(nullptr, C.cols(), load, true);
  }
  Matrix result(cols(), C.cols());
  const int threads = threads_for(2 * stored_size() * C.cols());
  parallel_for(count_pieces(cols_, 192), threads, [&](Index task, int) {
    const Range range = piece(task, 192, cols_);
    result.middleRows(range.begin, range.size()) = product(transposed_block({0, rows()}, range), C);
  });
  return result;
}

Matrix Rows::there_and_back(MatrixView B, const Visit& visit) const {
  return sweep(&B, B.cols(), visit, true);
}

Vector Rows::squared_norms() const {
  Vector norms(rows());
  parallel_for(count_pieces(rows(), 256), threads_for(10 * stored_size()), [&](Index task, int) {
    const Range range = piece(task, 256, rows());
    for (Index i = range.begin; i < range.end; ++i)
      norms[i] = Eigen::Map<const Vector>(values_[i], stored(i).size).squaredNorm();
  });
  norms.array() *= scales_.array().square();
  if (U_.cols() == 0) return norms;
  // |s - M u|^2 = |s|^2 - u'(2 M'x + M'M u), where x = s - M u is the row itself.
  const Matrix cross = 2 * times(M_) + product(U_, product_tn(M_, M_));
  return (norms - U_.cwiseProduct(cross).rowwise().sum()).cwiseMax(0);
}

void Rows::write_row(Index i, Range cols, double* out) const {
  Eigen::Map<Vector> line(out, cols.size());
  if (sparse_) {
    line.setZero();
    for (Index k = 0; k < sizes_[i]; ++k)
      if (const Index j = columns_[i][k]; j >= cols.begin && j < cols.end)
        out[j - cols.begin] = scales_[i] * values_[i][k];
  } else {
    // Dense rows are mostly centred, so they take the first column of M in the same pass.
    const double *in = values_[i] + cols.begin, scale = scales_[i];
    const double* mean = U_.cols() > 0 ? M_.data() + cols.begin : in;
    const double weight = U_.cols() > 0 ? U_(i, 0) : 0;
#pragma omp simd
    for (Index j = 0; j < cols.size(); ++j) out[j] = scale * in[j] - weight * mean[j];
  }
  for (Index r = sparse_ ? 0 : 1; r < U_.cols(); ++r) {
    const double *in = M_.col(r).data() + cols.begin, weight = U_(i, r);
#pragma omp simd
    for (Index j = 0; j < cols.size(); ++j) out[j] -= weight * in[j];
  }
}

Matrix Rows::transposed_block(Range rows, Range cols) const {
  Matrix block(cols.size(), rows.size());
  for (Index i = 0; i < rows.size(); ++i) write_row(rows.begin + i, cols, block.col(i).data());
  return block;
}
}  // namespace kernfold
