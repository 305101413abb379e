#include "gp/local/draws.hpp"

#include <cmath>
#include <numeric>

#include "linalg/pages.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
using Chunk = Eigen::Array<double, 8, 1>;

// SplitMix64 (Steele et al., 2014). Each number is a hash of its position, so loops vectorise.
class Sampler::Stream {
 public:
  Stream(std::uint64_t seed, Index row) : state_(hash(hash(seed) + row)) {}

  Chunk uniforms() {  // In (0, 1).
    Chunk u;
#pragma omp simd
    for (Index i = 0; i < 8; ++i)
      u[i] = (static_cast<std::int64_t>(hash(state_ + kStep * i) >> 12) + 0.5) * 0x1p-52;
    state_ += kStep * 8;
    return u;
  }

  // By Box and Muller's transform. The series for a quarter of the angle are exact to rounding.
  [[gnu::flatten]] Matrix normals(Index rows, Index cols) {
    const Index size = rows * cols, pairs = count_pieces(size, 16);
    Eigen::Array<double, 8, Eigen::Dynamic> Z(8, 2 * pairs);
    for (Index k = 0; k < pairs; ++k) Z.col(2 * k) = uniforms(), Z.col(2 * k + 1) = uniforms();
    for (Index k = 0; k < pairs; ++k) Z.col(2 * k) = (-2 * Z.col(2 * k).log()).sqrt();
    for (Index k = 0; k < pairs; ++k) {
      const Chunk t = (Z.col(2 * k + 1) - 0.5) * (static_cast<double>(EIGEN_PI) / 2), t2 = t * t;
      Chunk s = Chunk::Ones(), c = s;
#pragma GCC unroll 8
      for (int j = 16; j > 0; j -= 2)
        s = 1 - t2 * (1.0 / (j * (j + 1))) * s, c = 1 - t2 * (1.0 / (j * (j - 1))) * c;
      const Chunk sine = 2 * t * s * c, cosine = 2 * c * c - 1;  // Of half the angle.
      Z.col(2 * k + 1) = Z.col(2 * k) * (2 * sine * cosine);
      Z.col(2 * k) *= 1 - 2 * sine * sine;
    }
    return Eigen::Map<Matrix>(Z.data(), rows, cols);
  }

  // The factors that turn normals into Student's t.
  Vector tails(Index count, Index nu) {
    return (nu / normals(count, nu).rowwise().squaredNorm().array()).sqrt();
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;
  static std::uint64_t hash(std::uint64_t x) {
    x += kStep;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }
  std::uint64_t state_;
};

namespace {
constexpr Index kRowsPerTask = 64, kWidestFactored = 24;

// x += the sum of loads[j] row(j) over j < count. A part of x stays in registers.
template <class Row>
void add_rows(const double* loads, Index count, Row row, Index width, double* x) {
  Index at = 0;
  const auto in_parts = [&](auto sum) {
    using Part = decltype(sum);
    for (; at + sum.size() <= width; at += sum.size()) {
      sum = Eigen::Map<Part>(x + at);
      for (Index j = 0; j < count; ++j) sum += loads[j] * Eigen::Map<const Part>(row(j) + at);
      Eigen::Map<Part>(x + at) = sum;
    }
  };
  in_parts(Eigen::Array<double, 32, 1>()), in_parts(Chunk());
  in_parts(Eigen::Array<double, 2, 1>()), in_parts(Eigen::Array<double, 1, 1>());
}

// A row is mean + tail (S' z + deviation e), for normal z and e. There may be no deviations, and
// with `nu` 0 there are no tails.
class Spanned final : public Sampler {
 public:
  Spanned(VectorView weights, RowMatrix means, RowMatrix spans, Vector deviations, Index nu)
      : Sampler(weights, means.cols(), spans.cols() / std::max<Index>(means.cols(), 1)),
        means_(std::move(means)),
        spans_(std::move(spans)),
        deviations_(std::move(deviations)),
        nu_(nu) {}

 private:
  void fill(Stream& stream, const Index* chosen, Eigen::Map<RowMatrix> X) const override {
    const Index m = X.rows(), d = X.cols(), q = spans_.cols() / d;
    const Vector tails = nu_ > 0 ? stream.tails(m, nu_) : Vector::Ones(m);
    Matrix loads = stream.normals(q + (deviations_.size() > 0 ? d : 0), m);
    for (Index i = 0; i < m; ++i) {
      const Index own = chosen[i];
      loads.col(i) *= tails[i];
      X.row(i) = means_.row(own);
      if (deviations_.size() > 0) X.row(i) += deviations_[own] * loads.col(i).tail(d).transpose();
      const auto span = [first = spans_.row(own).data(), d](Index j) { return first + j * d; };
      add_rows(&loads(0, i), q, span, d, &X(i, 0));
    }
  }

  const RowMatrix means_, spans_;
  const Vector deviations_;
  const Index nu_;
};

// Draws a load for each neighbour, so it holds no matrix for any component.
class Local final : public Sampler {
 public:
  Local(VectorView weights, RowMatrixView rows, NeighbourView neighbours, VectorView sizes,
        RowMatrixView root, double spread, double own_share, Index nu)
      : Sampler(weights, rows.cols(), neighbours.cols() + root.cols()),
        rows_(rows),
        neighbours_(neighbours),
        sizes_(sizes),
        root_t_(root.cols() == 1 ? Matrix(root) : Matrix(root.transpose())),
        spread_(spread),
        own_share_(own_share),
        nu_(nu) {}

 private:
  void fill(Stream& stream, const Index* chosen, Eigen::Map<RowMatrix> X) const override {
    const Index m = X.rows(), k = neighbours_.cols();
    const Vector tails = stream.tails(m, nu_);
    Matrix loads = stream.normals(k, m), noise = stream.normals(X.cols(), m);
    if (root_t_.cols() == 1)
      noise.array().colwise() *= root_t_.col(0).array();
    else
      noise = product(root_t_, noise);
    for (Index i = 0; i < m; ++i) {
      const Index own = chosen[i];
      auto load = loads.col(i).array();
      load *= tails[i] * std::sqrt(spread_ / k);
      load += (1 - own_share_ - load.sum()) / k;
      X.row(i) = tails[i] * sizes_[own] * noise.col(i).transpose() + own_share_ * rows_.row(own);
      const auto member = [&](Index j) { return rows_.row(neighbours_(own, j)).data(); };
      add_rows(&loads(0, i), k, member, X.cols(), &X(i, 0));
    }
  }

  const RowMatrix rows_;
  const NeighbourView::PlainObject neighbours_;
  const Vector sizes_;
  const Matrix root_t_;
  const double spread_, own_share_;
  const Index nu_;
};

// Overwrites the small, symmetric A with a lower triangular L, where L L' = A. A may be singular.
void factor_in_place(Eigen::Map<Matrix> A) {
  for (Index j = 0; j < A.cols(); ++j) {
    const double lost = 1e-14 * A(j, j);
    for (Index k = 0; k < j; ++k) A.col(j) -= A(j, k) * A.col(k);
    A.col(j) *= A(j, j) > lost ? 1 / std::sqrt(A(j, j)) : 0;
    A.col(j).head(j).setZero();
  }
}
}  // namespace

Sampler::Sampler(VectorView weights, Index width, Index terms)
    : shares_(weights.size()), width_(width), terms_(terms) {
  require(width > 0 && (weights.array() >= 0).all() && weights.sum() > 0,
          "There is nothing to draw from.");
  std::partial_sum(weights.begin(), weights.end(), shares_.begin());
  shares_ /= double{shares_[shares_.size() - 1]};
}

RowMatrix Sampler::draw(Index count, std::uint64_t seed, Index first) const {
  require(count >= 0, "The number of draws cannot be negative.");
  RowMatrix result = large<RowMatrix>(count, width_);
  const int threads = threads_for(count * (80.0 * (width_ + terms_) + 5.0 * width_ * terms_));
  parallel_for(count_pieces(count, kRowsPerTask), threads, [&](Index task, int) {
    const Range rows = piece(task, kRowsPerTask, count);
    Stream stream(seed, first + rows.begin);
    Index chosen[kRowsPerTask] = {};
    for (Index i = 0; i < rows.size(); i += 8) {
      const Chunk u = stream.uniforms();
      // Searches without branches, which chance would mispredict.
      for (Index width = shares_.size(); width > 1; width -= width / 2)
        for (Index j = 0; j < 8; ++j)
          chosen[i + j] += (shares_[chosen[i + j] + width / 2 - 1] <= u[j]) * (width / 2);
    }
    fill(stream, chosen, {&result(rows.begin, 0), rows.size(), width_});
  });
  return result;
}

std::unique_ptr<Sampler> local_sampler(VectorView weights, RowMatrixView rows,
                                       NeighbourView neighbours, VectorView sizes,
                                       RowMatrixView root, double spread, double own_share,
                                       Index nu) {
  const Index n = rows.rows(), d = rows.cols(), k = neighbours.cols();
  require(weights.size() == n && sizes.size() == n && neighbours.rows() == n && n * k * d > 0 &&
              root.rows() == d && nu > 0 && (root.cols() == d || root.cols() == 1),
          "The mixture's arrays do not agree in shape.");
  require(neighbours.minCoeff() >= 0 && neighbours.maxCoeff() < n, "No such neighbour.");
  if (d > kWidestFactored)
    return std::make_unique<Local>(weights, rows, neighbours, sizes, root, spread, own_share, nu);

  // A narrow component's own factor needs far fewer normals.
  const Matrix R = root.cols() == d ? Matrix(root) : Matrix(root.col(0).asDiagonal());
  const Matrix shared = product_tn(R, R);
  RowMatrix means(n, d), spans(n, d * d);
  parallel_for(n, threads_for(10.0 * n * d * d * (k + d)), [&](Index i, int) {
    Matrix members(d, k);
    for (Index j = 0; j < k; ++j) members.col(j) = rows.row(neighbours(i, j));
    const Vector mean = members.rowwise().mean();
    members.colwise() -= mean;
    means.row(i) = own_share * rows.row(i) + (1 - own_share) * mean.transpose();
    Eigen::Map<Matrix> scale(spans.row(i).data(), d, d);
    scale = spread / k * product_nt(members, members) + sizes[i] * sizes[i] * shared;
    factor_in_place(scale);
  });
  return std::make_unique<Spanned>(weights, std::move(means), std::move(spans), Vector(), nu);
}

std::unique_ptr<Sampler> patch_sampler(VectorView weights, RowMatrixView means,
                                       VectorView variances, RowMatrixView spans) {
  const Index n = means.rows();
  require(weights.size() == n && variances.size() == n && spans.rows() == n && means.cols() > 0 &&
              spans.cols() % means.cols() == 0,
          "The mixture's arrays do not agree in shape.");
  return std::make_unique<Spanned>(weights, means, spans, variances.cwiseSqrt(), 0);
}
}  // namespace kernfold
