#include "linalg/product.hpp"

#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
constexpr double kFlopsPerTask = 4e9;  // Keeps a long product interruptible.

template <class Left, class Right>
void multiply(const Left& A, const Right& B, Eigen::Ref<Matrix> C) {
  if (C.size() == 0) return;
  const double flops = 2.0 * C.size() * A.cols();
  const int threads = threads_for(flops);
  const bool by_rows = C.rows() >= C.cols();
  const Index length = std::max(C.rows(), C.cols());
  const Index tasks = threads * (1 + static_cast<Index>(flops / kFlopsPerTask / threads));
  const Index step = std::max<Index>(count_pieces(length, tasks), std::min<Index>(length, 8));
  parallel_for(count_pieces(length, step), threads, [&](Index task, int) {
    const Range rows = by_rows ? piece(task, step, length) : Range{0, C.rows()};
    const Range cols = by_rows ? Range{0, C.cols()} : piece(task, step, length);
    C.block(rows.begin, cols.begin, rows.size(), cols.size()).noalias() =
        A.middleRows(rows.begin, rows.size()) * B.middleCols(cols.begin, cols.size());
  });
}

template <class Left, class Right>
Matrix split_product(const Left& A, const Right& B) {
  Matrix C = large(A.rows(), B.cols());
  multiply(A, B, C);
  return C;
}

Vector for_each_column(VectorView w, Index columns) {
  require(w.size() == 1 || w.size() == columns,
          "There must be one weight, or one for each column.");
  return w.size() == columns ? Vector(w) : Vector::Constant(columns, w[0]);
}
}  // namespace

Matrix product(MatrixView A, MatrixView B) { return split_product(A, B); }
Matrix product_tn(MatrixView A, MatrixView B) { return split_product(A.transpose(), B); }
Matrix product_nt(MatrixView A, MatrixView B) { return split_product(A, B.transpose()); }

RowMatrix weighted_products(RowMatrixView X, RowMatrixView Z, VectorView w) {
  require(X.cols() == Z.cols(), "Both sets of inputs must have the same number of columns.");
  const Matrix left = Z * for_each_column(w, Z.cols()).asDiagonal();
  RowMatrix C = large<RowMatrix>(X.rows(), Z.rows());
  multiply(MatrixView(left), MatrixView(X.transpose()), C.transpose());
  return C;
}

Vector weighted_squares(RowMatrixView X, VectorView w) {
  const Vector weights = for_each_column(w, X.cols());
  return Vector::NullaryExpr(X.rows(), [&](Index i) { return X.row(i).cwiseAbs2().dot(weights); });
}
}  // namespace kernfold
