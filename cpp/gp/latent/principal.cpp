#include "gp/latent/principal.hpp"

#include <cmath>

#include "linalg/gram.hpp"
#include "linalg/leading.hpp"
#include "linalg/order.hpp"

namespace kernfold {
namespace {
constexpr Index kRun = 64;  // Rows that stay in the first-level cache while they are transposed.
constexpr double kLeastVariance = 1e-200, kMostVariance = 1e200;

// The mean of a few rows. It is exact for a constant column.
Vector rough_mean(const Strided& X) {
  Vector first(X.cols), sum = Vector::Zero(X.cols);
  for (Index j = 0; j < X.cols; ++j) first[j] = X(0, j);
  const Indices some = spread_indices(X.rows, 32);
  for (const Index i : some)
    for (Index j = 0; j < X.cols; ++j) sum[j] += X(i, j) - first[j];
  return first + sum / some.size();
}

// The lower triangle of A'A, where A is X - origin and then a column of ones.
Matrix products_about(const Strided& X, const Vector& origin) {
  const PanelLoad load = [&](PanelMatrix& A, Range lines, Range depth) {
    for (Index line = lines.begin; line < lines.end; line += kPanel) {
      const bool whole = line + kPanel <= X.cols;
      for (Index first = 0; first < depth.size(); first += kRun) {
        const Range rows{depth.begin + first, std::min(depth.begin + first + kRun, depth.end)};
        if (whole)  // A width that the compiler knows.
          X.subtract(origin.data(), rows, {line, line + kPanel}, A.at(line, first), kPanel, 1);
        else
          X.subtract(origin.data(), rows, {line, X.cols}, A.at(line, first), kPanel, 1);
      }
      if (!whole) A.strip(line, {0, depth.size()}).row(X.cols - line).setOnes();
    }
  };
  return lower_gram(X.cols + 1, X.rows, load, unwatched);
}

// For columns whose squares came to 0, which underflow could also explain.
bool are_constant(const Strided& X, const std::vector<Index>& columns, const Vector& values) {
  bool same = true;
  for (Index first = 0; first < X.rows && !columns.empty(); first += 64)
    for (const Index j : columns)
      for (Index i = first; i < std::min(first + 64, X.rows); ++i) same &= X(i, j) == values[j];
  return same;
}
}  // namespace

std::optional<Principal> principal_in_one_pass(const Strided& X, Index k) {
  const Index n = X.rows, d = X.cols;
  require(n > 0 && 0 < k && k <= d, "There must be rows, and from 1 axis to one for each column.");
  const Vector origin = rough_mean(X);
  if (!origin.allFinite()) return std::nullopt;
  Matrix G = products_about(X, origin);
  const Vector shift = G.row(d).head(d) / n;
  Principal found{origin + shift, Vector(d), {}, {}};
  std::vector<Index> flat;
  for (Index j = 0; j < d; ++j) {
    const bool varies = G(j, j) != 0;
    G.col(j).segment(j, d - j) -= n * shift[j] * shift.tail(d - j);
    const double variance = G(j, j) / n;
    found.deviation[j] = std::sqrt(variance);
    if (!varies)
      flat.push_back(j);
    else if (!(kLeastVariance < variance && variance < kMostVariance) ||
             found.deviation[j] < std::max(0.1 * std::abs(shift[j]), 1e-13 * std::abs(origin[j])))
      return std::nullopt;
  }
  if (!are_constant(X, flat, origin)) return std::nullopt;
  auto [values, vectors] = leading_eigenvectors(G.topLeftCorner(d, d), k);
  if (!(values[k - 1] > 1e-6 * values[0])) return std::nullopt;
  found.squares = std::move(values), found.axes = vectors;
  return found;
}
}  // namespace kernfold
