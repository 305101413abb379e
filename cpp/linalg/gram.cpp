#include "linalg/gram.hpp"

#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"
#include "linalg/rows.hpp"

namespace kernfold {
Matrix lower_gram(Index n, Index depth, const PanelLoad& load, const Progress& progress) {
  constexpr Index kDepth = 384;
  // Threads that share out the depth never wait for each other, but each needs a result of its own.
  const int threads = threads_for(1.0 * (n + 20) * n * depth);
  const bool deep = n <= 1200 && depth >= 2 * n * threads;
  const Index parts = deep || count_lower_tiles(n) < 6 * threads ? threads : 1;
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
        add_product(G, trimmed(lower_tile(task, n), n, n), A, A, {0, range.size()});
      });
      progress(1.0 * (range.end - mine.begin) / mine.size());
    }
    sums[part] = large(n, n);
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

Matrix Rows::column_gram(const Progress& progress) const {
  const PanelLoad load = [&](PanelMatrix& A, Range lines, Range depth) {
    Matrix buffer = Matrix::Zero(padded(lines.size()), 4);
    for (Index first = 0; first < depth.size(); first += 4) {
      const Index count = std::min<Index>(4, depth.size() - first);
      for (Index i = 0; i < count; ++i) write_row(depth.begin + first + i, lines, &buffer(0, i));
      for (Index j = 0; j < lines.size(); j += kPanel)
        A.strip(lines.begin + j, {first, first + count}) =
            buffer.middleRows<kPanel>(j).leftCols(count);
    }
  };
  return lower_gram(cols(), rows(), load, progress);
}

Matrix Rows::row_gram(const Progress& progress) const {
  const PanelLoad load = [&](PanelMatrix& A, Range lines, Range depth) {
    for (Index row = lines.begin; row < lines.end; row += kPanel) {
      const Range some{row, std::min(row + kPanel, lines.end)};
      A.strip(row, {0, depth.size()}).topRows(some.size()) =
          transposed_block(some, depth).transpose();
    }
  };
  return lower_gram(rows(), cols(), load, progress);
}
}  // namespace kernfold
