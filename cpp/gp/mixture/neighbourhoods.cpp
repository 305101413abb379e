#include "gp/mixture/neighbourhoods.hpp"

#include "linalg/parallel.hpp"

namespace kernfold {
namespace {
using Entry = std::pair<double, Index>;  // A row, with what it is being ordered by.

// Halves the rows across the line between two that lie far apart, and then each half in turn.
void divide(RowMatrixView X, Index size, Entry* begin, Entry* end) {
  const auto measure_from = [&](const auto& point) {
    for (Entry* e = begin; e < end; ++e) e->first = (X.row(e->second) - point).squaredNorm();
  };
  check_interrupt();
  Eigen::RowVectorXd line = Eigen::RowVectorXd::Zero(X.cols());
  for (Entry* e = begin; e < end; ++e) line += X.row(e->second);
  measure_from(line /= end - begin);
  if (end - begin <= size) return std::iter_swap(begin, std::min_element(begin, end));

  line = X.row(std::max_element(begin, end)->second);
  measure_from(line);
  line -= X.row(std::max_element(begin, end)->second);
  for (Entry* e = begin; e < end; ++e) e->first = X.row(e->second).dot(line);
  Entry* middle = begin + count_pieces(end - begin, size) / 2 * size;
  std::nth_element(begin, middle, end);
  divide(X, size, begin, middle);
  divide(X, size, middle, end);
}
}  // namespace

void order_by_neighbourhood(RowMatrixView X, Index size, std::vector<Index>& rows) {
  std::vector<Entry> entries;
  for (Index row : rows) entries.emplace_back(0, row);
  if (!rows.empty()) divide(X, size, entries.data(), entries.data() + entries.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = entries[i].second;
}
}  // namespace kernfold
