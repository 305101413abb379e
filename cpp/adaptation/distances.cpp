#include "adaptation/distances.hpp"

#include "linalg/order.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
constexpr Index kMedianRows = 6000, kPilotRows = 400;
constexpr double kAll = std::numeric_limits<double>::infinity();

void products_to_distances(Matrix& products, VectorView row_norms, VectorView col_norms) {
  const double* norms = row_norms.data();
  for (Index j = 0; j < products.cols(); ++j) {
    double* column = products.col(j).data();
    const double norm = col_norms[j];
#pragma omp simd
    for (Index i = 0; i < products.rows(); ++i) {
      const double sum = norms[i] + norm, square = sum - 2 * column[i];
      column[i] = square > 1e-14 * sum ? square : 0;
    }
  }
}

void visit_tiles(const Rows& X, const Rows& Y, bool lower, const DistanceVisit& visit) {
  require(X.cols() == Y.cols(), "The rows must have one width.");
  const Vector x_norms = X.squared_norms(), y_norms = lower ? x_norms : Y.squared_norms();
  // A strip of Y is written out in full, which for sparse rows is costly enough to use it widely.
  const Index width = std::clamp<Index>(4'000'000 / X.cols(), 8, 144);
  const Index height = X.is_sparse() ? 8192 : 384;
  const int threads = threads_for((2 * X.stored_size() + 30 * X.rows()) * Y.rows());
  parallel_for(count_pieces(Y.rows(), width), threads, [&](Index strip, int) {
    const Range y = piece(strip, width, Y.rows());
    const Matrix B = Y.transposed_block(y, {0, Y.cols()});
    for (Range x = lower ? y : piece(0, height, X.rows()); x.size() > 0;
         x = {x.end, std::min(x.end + height, X.rows())}) {
      check_interrupt();
      Matrix squares = X.take(x).times(B);
      products_to_distances(squares, x_norms.segment(x.begin, x.size()),
                            y_norms.segment(y.begin, y.size()));
      if (lower && x.begin == y.begin) squares.diagonal().setZero();
      visit(x, y, squares);
    }
  });
}

struct Window {
  Index below = 0;
  std::vector<double> within;
};

// The squared distances of different rows that lie in [low, high], and the number below.
Window distances_between(const PairDistances& pairs, double low, double high) {
  std::vector<Window> strips(pairs.size());
  pairs.visit([&](Range x, Range y, const Matrix& squares) {
    Window& strip = strips[y.begin];
    std::vector<double> kept(x.size() + 1);
    for (Index j = 0; j < y.size(); ++j) {
      Index count = 0, below = 0;
      for (Index i = x.begin == y.begin ? j + 1 : 0; i < x.size(); ++i) {
        const double square = kept[count] = squares(i, j);
        count += (square >= low) & (square <= high), below += square < low;
      }
      strip.within.insert(strip.within.end(), kept.begin(), kept.begin() + count);
      strip.below += below;
    }
  });
  Window all;
  for (const Window& strip : strips) {
    all.within.insert(all.within.end(), strip.within.begin(), strip.within.end());
    all.below += strip.below;
  }
  return all;
}

double nth(std::vector<double>& values, Index n) {
  std::nth_element(values.begin(), values.begin() + n, values.end());
  return values[n];
}
}  // namespace

Rows sample_rows(const Rows& X, Index count) {
  if (X.rows() <= count) return X;
  return X.take(sorted_order(X.squared_norms())(spread_indices(X.rows(), count)));
}

Matrix squared_distances(MatrixView A, MatrixView B) {
  Matrix squares = product_tn(A, B);
  products_to_distances(squares, A.colwise().squaredNorm().transpose(),
                        B.colwise().squaredNorm().transpose());
  return squares;
}

void visit_distances(const Rows& X, const Rows& Y, const DistanceVisit& visit) {
  visit_tiles(X, Y, false, visit);
}

PairDistances::PairDistances(const Rows& X, bool keep) : X_(X) {
  if (!keep) return;
  strips_.resize(X.rows());
  visit_tiles(X, X, true, [&](Range x, Range y, const Matrix& squares) {
    strips_[y.begin].push_back({x, y, squares});
  });
}

void PairDistances::visit(const DistanceVisit& visit) const {
  if (strips_.empty()) return visit_tiles(X_, X_, true, visit);
  parallel_for(strips_.size(), threads_for(20.0 * size() * size()), [&](Index strip, int) {
    for (const auto& [x, y, squares] : strips_[strip]) visit(x, y, squares);
  });
}

std::vector<double> PairDistances::pilot_sample() const {
  if (strips_.empty())
    return distances_between(PairDistances(sample_rows(X_, kPilotRows)), 0, kAll).within;
  std::vector<double> pilot;
  for (const auto& strip : strips_)
    for (const auto& [x, y, squares] : strip)
      for (const Index i :
           spread_indices(squares.size(), squares.size() / (x.begin == y.begin ? 32 : 16)))
        pilot.push_back(squares(i));
  return pilot;
}

// Selection is slower than finding the distances, so a pilot sample first brackets the median.
double PairDistances::median_of_all() const {
  const Index pairs = size() * (size() - 1) / 2, first = (pairs - 1) / 2, last = pairs / 2;
  Window window;
  if (size() > (strips_.empty() ? 2 : 1) * kPilotRows) {
    std::vector<double> pilot = pilot_sample();
    window =
        distances_between(*this, nth(pilot, 0.48 * pilot.size()), nth(pilot, 0.52 * pilot.size()));
  }
  if (first < window.below || last >= window.below + static_cast<Index>(window.within.size()))
    window = distances_between(*this, 0, kAll);
  const double upper = nth(window.within, last - window.below);
  const auto begin = window.within.begin();
  return first == last ? upper
                       : (upper + *std::max_element(begin, begin + last - window.below)) / 2;
}

double PairDistances::median() const {
  require(size() > 1, "A median distance needs two rows.");
  const double median = size() <= kMedianRows
                            ? median_of_all()
                            : PairDistances(sample_rows(X_, kMedianRows)).median_of_all();
  if (median > 0) return median;
  const double mean = 2 * X_.centred().squared_norms().sum() / (size() - 1);
  return mean > 0 ? mean : 1;
}
}  // namespace kernfold
