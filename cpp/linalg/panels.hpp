// Matrices stored in the order in which a matrix product reads them.
//
// A general product first copies its operands into such panels. A factorisation is thousands of
// small products, so keeping its matrices in panels throughout removes the copying, and it then
// runs near the peak rate from about a hundred rows up.
#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// A product keeps kPanel x kRegisterColumns sums in vector registers.
#if defined(EIGEN_VECTORIZE_AVX512)
constexpr Index kPanel = 16, kRegisterColumns = 8;
#elif defined(EIGEN_VECTORIZE_AVX)
constexpr Index kPanel = 12, kRegisterColumns = 4;
#else
constexpr Index kPanel = 4, kRegisterColumns = 4;
#endif
constexpr Index kTile = 96;  // The side of one task's square; a multiple of every kPanel.

using PanelColumn = Eigen::Array<double, kPanel, 1>;
using Strip = Eigen::Map<Eigen::Array<double, kPanel, Eigen::Dynamic>>;  // Columns of one panel.
using ConstStrip = Eigen::Map<const Eigen::Array<double, kPanel, Eigen::Dynamic>>;

constexpr Index padded(Index n) { return count_pieces(n, kPanel) * kPanel; }

// Groups of kPanel rows, each a contiguous column-major block. Both sides are padded with zeros
// to a multiple of kPanel. The triangular shapes are square, and hold only the kPanel x kPanel
// blocks on their side of the diagonal. A `row` argument is always the first row of a panel.
class PanelMatrix {
 public:
  enum class Shape { kFull, kLower, kUpper };

  PanelMatrix() = default;
  PanelMatrix(Index rows, Index cols, Shape shape = Shape::kFull);

  // A full matrix with the entries of any Eigen expression.
  template <class Derived>
  explicit PanelMatrix(const Eigen::DenseBase<Derived>& dense)
      : PanelMatrix(dense.rows(), dense.cols()) {
    assign(dense);
  }

  // Allocates only to grow past the largest size so far. Leaves the entries unspecified.
  void resize(Index rows, Index cols);

  Index rows() const { return rows_; }  // With the padding.
  Index cols() const { return cols_; }

  // Renumbers a full matrix to start at (row, col), to stand for one tile of a larger matrix.
  void place_at(Index row, Index col) { first_row_ = row, first_col_ = col; }

  // The columns that the panel at `row` holds.
  Range stored(Index row) const {
    return {shape_ == Shape::kUpper ? row : first_col_,
            shape_ == Shape::kLower ? row + kPanel : first_col_ + cols_};
  }

  double* at(Index row, Index col) { return data_.data() + offset(row, col); }
  const double* at(Index row, Index col) const { return data_.data() + offset(row, col); }
  Strip strip(Index row, Range cols) { return {at(row, cols.begin), kPanel, cols.size()}; }
  ConstStrip strip(Index row, Range cols) const {
    return {at(row, cols.begin), kPanel, cols.size()};
  }
  double& operator()(Index i, Index j) { return at(i - i % kPanel, j)[i % kPanel]; }
  double operator()(Index i, Index j) const { return at(i - i % kPanel, j)[i % kPanel]; }

  void set_zero() { data_.head(count()).setZero(); }

  // Copies `dense` into the top left corner, as far as the shape holds it.
  template <class Derived>
  void assign(const Eigen::DenseBase<Derived>& dense) {
    for (Index row = 0; row < dense.rows(); row += kPanel) {
      const Range cols{stored(row).begin, std::min(stored(row).end, dense.cols())};
      const Index height = std::min(kPanel, dense.rows() - row);
      if (height == kPanel)
        strip(row, cols) =
            dense.template middleRows<kPanel>(row).middleCols(cols.begin, cols.size());
      else
        strip(row, cols).topRows(height) = dense.block(row, cols.begin, height, cols.size());
    }
  }

  // The top left corner as an ordinary matrix, with zeros where the shape holds nothing.
  Matrix to_dense(Index rows, Index cols) const;

 private:
  Index count() const {
    return shape_ == Shape::kFull ? rows_ * cols_ : rows_ * (rows_ + kPanel) / 2;
  }
  Index offset(Index row, Index col) const {
    if (shape_ == Shape::kLower) return row * (row + kPanel) / 2 + col * kPanel;
    if (shape_ == Shape::kUpper) return row * cols_ - row * (row + kPanel) / 2 + col * kPanel;
    return (row - first_row_) * cols_ + (col - first_col_) * kPanel;
  }

  Index rows_ = 0, cols_ = 0, first_row_ = 0, first_col_ = 0;
  Shape shape_ = Shape::kFull;
  Vector data_;
};

// The squared lengths of the rows of one panel.
inline PanelColumn sum_of_squares(const PanelMatrix& A, Index row) {
  const ConstStrip strip = A.strip(row, A.stored(row));
  PanelColumn sum = PanelColumn::Zero();
  for (Index j = 0; j < strip.cols(); ++j) sum += strip.col(j).square();
  return sum;
}

// A rectangle whose edges are multiples of kPanel.
struct Tile {
  Range rows, cols;
  bool lower_only = false;  // Skip the blocks above the diagonal.
};

// The tile without what lies past these rows and columns. A product then skips most of the padding.
inline Tile trimmed(Tile tile, Index rows, Index cols) {
  tile.rows.end = std::min(tile.rows.end, rows), tile.cols.end = std::min(tile.cols.end, cols);
  return tile;
}

inline Tile whole(const PanelMatrix& A) { return {{0, A.rows()}, {0, A.cols()}}; }

// The tiles of the lower triangle of an n x n matrix, numbered down each column in turn.
Index count_lower_tiles(Index n);
Tile lower_tile(Index index, Index n);

// C(tile) += or -= A(tile.rows, depth) B(tile.cols, depth)', on one thread. What a triangular A
// or B does not hold counts as zero and costs nothing. Fastest on tiles of side kTile. The tile may
// be trimmed; the rest of its last panels is then updated only in part.
void add_product(PanelMatrix& C, Tile tile, const PanelMatrix& A, const PanelMatrix& B,
                 Range depth);
void subtract_product(PanelMatrix& C, Tile tile, const PanelMatrix& A, const PanelMatrix& B,
                      Range depth);
}  // namespace kernfold
