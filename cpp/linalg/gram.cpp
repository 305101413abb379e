// The Gram matrices of Rows.
#include "linalg/panels.hpp"
#include "linalg/parallel.hpp"
#include "linalg/rows.hpp"

namespace kernfold {
namespace {
constexpr Index kDepth = 384;

// Writes the entries (lines, depth) of a matrix A into those panels, from their first column.
using Load = std::function<void(PanelMatrix& panels, Range lines, Range depth)>;

// The lower triangle of A A', for A (n, depth).
Matrix sum_of_squares(Index n, Index depth, const Load& load, const Progress& progress) {
  // With too few tiles to go round, the threads share out the depth instead.
  const int threads = threads_for(1.0 * (n + 20) * n * depth);
  const Index parts = count_lower_tiles(n) < 6 * threads ? threads : 1;
  const Index length = count_pieces(depth, parts);
  std::vector<Matrix> sums(parts);
  parallel_for(parts, parts, [&](Index part, int) {
    const Range mine = piece(part, length, depth);
    PanelMatrix G(n, n, PanelMatrix::Shape::kLower), A(n, std::min(length, kDepth));
    for (Index first = mine.begin; first < mine.end; first += kDepth) {
      const Range range{first, std::min(first + kDepth, mine.end)};
      const int helpers = parts > 1 ? 1 : threads;
      const Index step = padded(count_pieces(n, helpers));
      parallel_for(count_pieces(n, step), helpers,
                   [&](Index task, int) { load(A, piece(task, step, n), range); });
      parallel_for(count_lower_tiles(n), helpers, [&](Index task, int) {
        add_product(G, lower_tile(task, n), A, A, {0, range.size()});
      });
      progress(1.0 * (range.end - mine.begin) / mine.size());
    }
    sums[part].resize(n, n);
    parallel_for(count_pieces(n, kPanel), threads_for(10.0 * n * n), [&](Index task, int) {
      const Range cols = piece(task, kPanel, n);
      sums[part].block(0, cols.begin, cols.begin, cols.size()).setZero();
      for (Index row = cols.begin; row < n; row += kPanel) {
        const Index height = std::min(kPanel, n - row);
        sums[part].block(row, cols.begin, height, cols.size()) = G.strip(row, cols).topRows(height);
      }
    });
  });
  for (Index part = 1; part < parts; ++part) sums[0] += sums[part];
  return std::move(sums[0]);
}
}  // namespace

Matrix Rows::column_gram(const Progress& progress) const {
  const Load load = [&](PanelMatrix& A, Range lines, Range depth) {
    Vector line = Vector::Zero(padded(lines.size()));
    for (Index i = 0; i < depth.size(); ++i) {
      write_row(depth.begin + i, lines, line.data());
      for (Index j = 0; j < lines.size(); j += kPanel)
        Eigen::Map<PanelColumn>(A.at(lines.begin + j, i)) = line.segment<kPanel>(j);
    }
  };
  return sum_of_squares(cols(), rows(), load, progress);
}

Matrix Rows::row_gram(const Progress& progress) const {
  const Load load = [&](PanelMatrix& A, Range lines, Range depth) {
    for (Index row = lines.begin; row < lines.end; row += kPanel) {
      const Range some{row, std::min(row + kPanel, lines.end)};
      A.strip(row, {0, depth.size()}).topRows(some.size()) =
          transposed_block(some, depth).transpose();
    }
  };
  return sum_of_squares(rows(), cols(), load, progress);
}
}  // namespace kernfold
