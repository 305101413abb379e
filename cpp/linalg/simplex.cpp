#include "linalg/simplex.hpp"

#include <limits>

#include "linalg/parallel.hpp"
#include "linalg/product.hpp"
#include "linalg/thin.hpp"

namespace kernfold {
namespace {
using Members = std::vector<std::int64_t>;
constexpr double kRidge = 1e-12;  // Lets a singular face be factored. The gap allows for it.
constexpr double kNoise = 2e-14;  // A slope smaller than this may be rounding error.

class Solver {
 public:
  Solver(const Matrix& K, const Simplices& set, Cholesky& work) : K_(K), set_(set), work_(work) {}

  // The slope of the objective as mass moves to each entry from the rest of its group, halved.
  Vector slopes(const Vector& x) const {
    std::vector<const double*> columns;
    const Members nonzero = support(x);
    for (const Index j : nonzero) columns.push_back(K_.col(j).data());
    Matrix gradient = kRidge * x;
    add_combinations(columns.data(), Matrix(x(view(nonzero))), gradient);
    const Vector levels = group_sums(x.cwiseProduct(gradient.col(0))).cwiseQuotient(set_.masses);
    return gradient.col(0) - levels(set_.groups);
  }

  // Drops every negative entry of the face's minimum until none is left. This is quick, and
  // usually but not always descends.
  Vector prune(Members face) {
    for (;;) {
      const Vector z = face_minimum(face);
      if (z.minCoeff() >= 0) return z;
      face = support(z);
    }
  }

  // Moves from x towards the face's minimum, dropping entries as they reach zero (Lawson and
  // Hanson, 1974). This is slow, and never ascends.
  Vector descend(Vector x, Members face) {
    for (;;) {
      const Vector z = face_minimum(face);
      double step = 2;
      auto blocking = face.end();
      for (auto i = face.begin(); i != face.end(); ++i)
        if (z[*i] < 0 && x[*i] / (x[*i] - z[*i]) < step)
          step = x[*i] / (x[*i] - z[*i]), blocking = i;
      if (blocking == face.end()) return z;
      x = (x + step * (z - x)).cwiseMax(0);
      x[*blocking] = 0;
      face.erase(blocking);
    }
  }

  static Members support(const Vector& x) {
    Members positive;
    for (Index i = 0; i < x.size(); ++i)
      if (x[i] > 0) positive.push_back(i);
    return positive;
  }

 private:
  Vector group_sums(const Vector& x) const {
    Vector sums = Vector::Zero(set_.masses.size());
    for (Index i = 0; i < x.size(); ++i) sums[set_.groups[i]] += x[i];
    return sums;
  }

  // Adding a constant within each group changes no minimum, and keeps the multipliers' system
  // well conditioned however singular K is.
  bool factor(const Members& face, const Indices& groups, double ridge) {
    const Index n = face.size();
    Indices rows = Indices::Zero(padded(n)), kinds = rows;
    rows.head(n) = view(face), kinds.head(n) = groups;
    const auto fill = [&](PanelMatrix& A, Tile tile, int) {
      for (Index row = tile.rows.begin; row < tile.rows.end; row += kPanel) {
        const std::int64_t *own_rows = &rows[row], *own_kinds = &kinds[row];
        double* out = A.at(row, tile.cols.begin);
        for (Index j = tile.cols.begin; j < std::min(tile.cols.end, row + kPanel);
             ++j, out += kPanel) {
          const double* column = K_.col(rows[j]).data();
          const std::int64_t kind = kinds[j];
#pragma omp simd
          for (Index i = 0; i < kPanel; ++i)
            out[i] = column[own_rows[i]] + 0.125 * (own_kinds[i] == kind);
        }
      }
      for (Index j = tile.cols.begin; tile.lower_only && j < tile.cols.end; ++j) A(j, j) += ridge;
    };
    work_.resize(n);
    return work_.factor(fill, 1);
  }

  // The minimum over the entries in `face`, with the masses kept and the signs free.
  Vector face_minimum(const Members& face) {
    const Indices groups = set_.groups(view(face));
    Matrix E = Matrix::Zero(face.size(), set_.masses.size());
    for (Index i = 0; i < E.rows(); ++i) E(i, groups[i]) = 1;
    Cholesky multipliers(E.cols());
    for (double ridge = kRidge; ridge < 1; ridge *= 100) {
      if (!factor(face, groups, ridge)) continue;
      const Matrix X = work_.solve(E);
      if (!multipliers.factor(product_tn(E, X))) continue;
      Vector z = Vector::Zero(K_.rows());
      z(view(face)) = product(X, multipliers.solve(set_.masses));
      const Vector corrections = set_.masses.cwiseQuotient(group_sums(z));
      if (((corrections.array() - 1).abs() < 1e-3).all())
        return z.cwiseProduct(corrections(set_.groups));
    }
    throw NumericalError("The quadratic programme is not convex; rescale the data.");
  }

  const Matrix& K_;
  const Simplices& set_;
  Cholesky& work_;
};

Members first_of_each_group(const Simplices& set, const Members& candidates) {
  Members first;
  std::vector<bool> seen(set.masses.size());
  for (const Index i : candidates)
    if (!seen[set.groups[i]]) seen[set.groups[i]] = true, first.push_back(i);
  return first;
}

// The support of x, with the (at most) `count` candidates whose slopes are steepest.
Members widen(const Vector& x, const Vector& slopes, const Members& candidates, Index count) {
  Members face;
  for (const Index i : candidates)
    if (x[i] == 0 && slopes[i] < -kNoise) face.push_back(i);
  if (face.empty()) return face;
  std::sort(face.begin(), face.end(), [&](Index a, Index b) { return slopes[a] < slopes[b]; });
  face.resize(std::min<Index>(count, face.size()));
  for (const Index i : Solver::support(x)) face.push_back(i);
  std::sort(face.begin(), face.end());
  return face;
}
}  // namespace

SimplexSolution minimize_on_simplices(const Matrix& K, const Simplices& set,
                                      const Members& candidates, bool expect_dense,
                                      Cholesky& work) {
  Solver solver(K, set, work);
  Vector x = solver.prune(expect_dense ? candidates : first_of_each_group(set, candidates));
  Vector slopes = solver.slopes(x);
  // Each accepted step lowers the objective at a face's minimum, so no face is met twice.
  double boldness = 1;
  for (Index steps = 0; steps < 100 + 10 * K.rows(); ++steps) {
    const Index count = boldness * (16 + (x.array() > 0).count());
    const Members face = widen(x, slopes, candidates, std::max<Index>(count, 1));
    if (face.empty()) break;
    const Vector z = count > 1 ? solver.prune(face) : solver.descend(x, face);
    const Vector z_slopes = solver.slopes(z);
    // This form of the change keeps its digits when z is close to x.
    if ((z - x).dot(z_slopes + slopes) < 0) {
      x = z, slopes = z_slopes;
      boldness = std::min(1.0, 1.5 * boldness);
    } else if (count > 1) {
      boldness /= 4;
    } else {
      break;
    }
  }
  Vector steepest = Vector::Zero(set.masses.size());
  for (Index i = 0; i < x.size(); ++i)
    steepest[set.groups[i]] = std::max(steepest[set.groups[i]], -slopes[i]);
  return {x, 2 * steepest.dot(set.masses) + kRidge * set.masses.squaredNorm()};
}
}  // namespace kernfold
