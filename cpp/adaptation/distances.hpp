// Euclidean distances. They come from |a|^2 + |b|^2 - 2 a.b, so the points should be centred.
// A distance within that formula's rounding error is exactly zero.
#pragma once
#include "linalg/rows.hpp"

namespace kernfold {
Matrix squared_distances(MatrixView A, MatrixView B);  // Between columns: (A.cols(), B.cols()).

// At most `count` rows, of all lengths, which do not depend on the order that X has them in.
Rows sample_rows(const Rows& X, Index count);

// Receives the squared distances from some rows of X (down) to some of Y (across).
// Calls with different `y` may be concurrent; those with the same `y` come in order.
using DistanceVisit = std::function<void(Range x, Range y, const Matrix& squares)>;

// Visits every pair of a row of X and a row of Y, in tiles that fit in the cache.
void visit_distances(const Rows& X, const Rows& Y, const DistanceVisit& visit);

// The distances within one set of rows, which must outlive this.
class PairDistances {
 public:
  // With `keep`, they are computed once and held in rows^2 / 2 numbers, and not on each visit.
  explicit PairDistances(const Rows& X, bool keep = false);

  // Leaves out the tiles above the diagonal. Those on it have x equal to y.
  void visit(const DistanceVisit& visit) const;

  // The median of the squared distance over pairs of different rows; of a sample of the rows, if
  // there are over 6,000. Where most pairs coincide it is the mean instead, and if all do, 1.
  double median() const;

  Index size() const { return X_.rows(); }

 private:
  struct Kept {
    Range x, y;
    Matrix squares;
  };
  std::vector<double> pilot_sample() const;
  double median_of_all() const;

  const Rows& X_;
  std::vector<std::vector<Kept>> strips_;
};
}  // namespace kernfold
