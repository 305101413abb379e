#include "linalg/leading.hpp"

#include <limits>

#include "linalg/lanczos.hpp"
#include "linalg/parallel.hpp"
#include "linalg/svd.hpp"
#include "linalg/thin.hpp"

namespace kernfold {
namespace {
// The Gram matrix costs `side` operations an entry at the full rate, and each Lanczos product four
// at a lower one: much lower once the data outgrow the cache.
bool gram_is_cheaper(const Rows& X, Index k, Index uses = 1) {
  const Index side = std::min(X.rows(), X.cols());
  const double ratio = X.stored_size() > 4e6 ? 10 : 6;
  return !X.is_sparse() && side <= uses * ratio * expected_products(k);
}

// The number of products is not known beforehand, so the share reported only tends to 1.
SymmetricOperator watched(SymmetricOperator apply, Index k, const Progress& progress) {
  return [apply, k, &progress, products = 0.0](MatrixView V) mutable {
    products += V.cols();
    progress(products / std::hypot(products, expected_products(k)));
    return apply(V);
  };
}

// The k largest eigenvalues of X'X, with vectors that are not yet of unit length.
Eigenpairs leading_squares(const Rows& X, Index k, double tolerance, double noise,
                           const Progress& progress) {
  const bool gram = gram_is_cheaper(X, k);
  const Progress forming = part_of(progress, 0, 0.7), solving = part_of(progress, 0.7, 1);
  if (X.cols() <= (gram || X.is_sparse() ? 1 : 4) * X.rows()) {
    if (gram) return leading_eigenvectors(X.column_gram(forming), k, tolerance, solving);
    const Rows::Visit unchanged = [](Range, Eigen::Ref<Matrix>, Index) {};
    const auto apply = [&](MatrixView V) { return X.there_and_back(V, unchanged); };
    return lanczos(watched(apply, k, progress), X.cols(), k, tolerance, noise);
  }
  const auto apply = [&](MatrixView U) { return X.times(X.transposed_times(U)); };
  const Eigenpairs left = gram
                              ? leading_eigenvectors(X.row_gram(forming), k, tolerance, solving)
                              : lanczos(watched(apply, k, progress), X.rows(), k, tolerance, noise);
  return {left.values, X.transposed_times(left.vectors)};
}
}  // namespace

Eigenpairs leading_eigenvectors(MatrixView A, Index k, double tolerance, const Progress& progress) {
  const auto apply = [&](MatrixView V) { return symmetric_times(A, V); };
  const Index products = tolerance > 1e-6 ? 2 * k : expected_products(k);
  Eigenpairs pairs = A.rows() <= 2 * products
                         ? symmetric_eigen(A, k)
                         : lanczos(watched(apply, k, progress), A.rows(), k, tolerance);
  fix_signs(pairs.vectors);
  return pairs;
}

Scatter::Scatter(const Rows& X)
    : mean_(X.mean()), centred_(X.centred_on(mean_)), squares_(X.squared_norms().sum()) {}

Scatter::Scatter(const Rows& X, Pointer first, Pointer second, bool separately)
    : first_(first), second_(second) {
  const Rows &a = first->centred_, &b = second->centred_;
  require(a.rows() + b.rows() == X.rows() && a.cols() == X.cols() && b.cols() == X.cols(),
          "The parts must make up the rows.");
  mean_ = (a.rows() * first->mean_ + b.rows() * second->mean_) / X.rows();
  squares_ = first->squares_ + second->squares_;
  apart_ = !separately * (first->mean_ - second->mean_);
  if (!separately) {
    centred_ = X.centred_on(mean_);
    return;
  }
  Matrix members = Matrix::Zero(X.rows(), 2), means(X.cols(), 2);
  members.col(0).head(a.rows()).setOnes(), members.col(1).tail(b.rows()).setOnes();
  means << first->mean_, second->mean_;
  centred_ = X.minus(members, means);
}

bool Scatter::is_tame() const {
  return squares_ > 1e-60 && squares_ < 1e60 &&
         centred_.rows() * mean_.squaredNorm() < 0.99 * squares_;
}

void Scatter::form_gram(const Progress& progress) {
  if (gram_.size() > 0) return;
  if (!first_) {
    gram_ = centred_.column_gram(progress);
    return;
  }
  const double share = 1.0 * first_->centred_.rows() / centred_.rows();
  first_->form_gram(part_of(progress, 0, share)), second_->form_gram(part_of(progress, share, 1));
  const Vector apart = apart_ * std::sqrt(share * second_->centred_.rows());
  const Index D = apart.size();
  gram_.resize(D, D);  // Only its lower triangle is ever read.
  parallel_for(count_pieces(D, 64), threads_for(20.0 * D * D), [&](Index task, int) {
    for (Index j = 64 * task; j < piece(task, 64, D).end; ++j)
      gram_.col(j).tail(D - j) =
          (first_->gram_.col(j) + second_->gram_.col(j) + apart[j] * apart).tail(D - j);
  });
}

double Scatter::gram_size(const std::vector<Pointer>& sets, Index k) {
  double size = 0;
  for (const Pointer& set : sets) {
    const Rows& X = set->centred_;
    if (gram_is_cheaper(X, k, set->first_ ? 2 : 1))
      size += (set->first_ ? 3.5 : 1.5) * std::pow(std::min(X.rows(), X.cols()), 2);
  }
  return size;
}

std::vector<Subspace> Scatter::axes(const std::vector<Pointer>& sets, Index k, double tolerance,
                                    const Progress& progress) {
  const double n_sets = sets.size();
  double largest = 0, start = 0;
  for (size_t i = 0; i < sets.size(); ++i) {
    Scatter& set = *sets[i];
    const Rows& X = set.centred_;
    if (X.cols() <= X.rows() && gram_is_cheaper(X, k, set.first_ ? 2 : 1) &&
        set.gram_.size() == 0) {
      const double end = set.first_ ? 0.7 : std::max(start, 0.7 * (i + 1) / n_sets);
      set.form_gram(part_of(progress, start, end));
      start = end;
    }
    largest = std::max(largest, set.gram_.size() > 0 ? set.gram_.size() : X.stored_size());
  }
  // A large set keeps all the threads busy by itself. A small one has too much serial work.
  const int threads = largest > 8e6 ? 1 : threads_for(200 * largest * k);
  const double rounds = count_pieces(sets.size(), threads), each = (1 - start) / rounds;
  std::vector<Subspace> subspaces(sets.size());
  const auto solve = [&](Index i, int) {
    const double begin = start + i / threads * each;
    subspaces[i] = sets[i]->leading(k, tolerance, part_of(progress, begin, begin + each));
  };
  const bool odd = sets.size() % threads == 1;  // A set left over may have all the threads.
  parallel_for(sets.size() - odd, threads, solve);
  if (odd) solve(sets.size() - 1, 0);
  return subspaces;
}

// Squaring the data loses the axes far weaker than the first. So accept the strong ones, remove
// them from the data, and repeat. Most data need one round.
Subspace Scatter::leading(Index k, double tolerance, const Progress& progress) const {
  const Rows& X = centred_;
  k = std::min({k, X.rows() - 1, X.cols()});
  if (k < 1) return {Vector(), Matrix(X.cols(), 0)};
  const double rounding = 4 * std::numeric_limits<double>::epsilon() * std::sqrt(squares_);
  const double negligible = std::pow(std::max(X.rows(), X.cols()) * rounding, 2);
  Rows rest = X;
  Vector squares(k);
  Matrix basis(X.cols(), k);
  Index found = 0;
  while (found < k) {
    const auto [values, vectors] =
        found == 0 && gram_.size() > 0 && X.cols() <= 2 * X.rows()
            ? leading_eigenvectors(gram_, k, tolerance, progress)
            : leading_squares(rest, k - found, tolerance, 4 * rounding, progress);
    const Index strong = (values.array() > 1e-6 * values[0]).count();
    const Index count = std::min(strong, (values.array() > negligible).count());
    if (count == 0) break;
    squares.segment(found, count) = values.head(count);
    auto axes = basis.middleCols(found, count);
    axes = vectors.leftCols(count).colwise().normalized();
    // Axes that came through X X' are orthogonal only to the accuracy of its eigenvectors.
    orthonormalize(basis.leftCols(found + count),
                   found > 0 ? found : (values.array() > values[0] / 100).count());
    found += count;
    if (found < k) rest = rest.minus(rest.times(axes), axes);
  }
  basis.conservativeResize(X.cols(), found);
  fix_signs(basis);
  return {squares.head(found).cwiseSqrt(), std::move(basis)};
}

Vector fix_signs(Matrix& V) {
  Vector signs(V.cols());
  for (Index j = 0; j < V.cols(); ++j) {
    // Entries that tie to within rounding must not decide by their last bits.
    const double large = (1 - 1e-8) * V.col(j).cwiseAbs().maxCoeff();
    Index i = 0;
    while (std::abs(V(i, j)) < large) ++i;
    V.col(j) *= signs[j] = V(i, j) < 0 ? -1 : 1;
  }
  return signs;
}
}  // namespace kernfold
