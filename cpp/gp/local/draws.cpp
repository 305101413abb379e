#include "gp/local/draws.hpp"

#include <cmath>
#include <vector>

#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
constexpr Index kRowsPerTask = 64;

// SplitMix64 (Steele et al., 2014). Each number is a hash of its position, so loops vectorise.
class Stream {
 public:
  Stream(std::uint64_t seed, Index row) : state_(hash(hash(seed) + row)) {}

  Eigen::ArrayXd uniforms(Index n) {  // In (0, 1).
    Eigen::ArrayXd u(n);
    const std::uint64_t start = state_;
    for (Index i = 0; i < n; ++i)
      u[i] = (static_cast<std::int64_t>(hash(start + kStep * i) >> 12) + 0.5) * 0x1p-52;
    state_ += kStep * n;
    return u;
  }

  Matrix normals(Index rows, Index cols) {  // By Box and Muller's transform.
    Matrix Z(rows, cols);
    const Index half = count_pieces(Z.size(), 2);
    const Eigen::ArrayXd radius = (-2 * uniforms(half).log()).sqrt();
    const Eigen::ArrayXd angle = (uniforms(half) - 0.5) * (2 * static_cast<double>(EIGEN_PI));
    Eigen::Map<Eigen::ArrayXd> flat(Z.data(), Z.size());
    const Eigen::ArrayXd second = radius * angle.sin();
    flat.head(half) = radius * angle.cos();
    flat.tail(Z.size() - half) = second.head(Z.size() - half);
    return Z;
  }

  std::vector<Index> components(VectorView shares, Index n) {
    std::vector<Index> chosen;
    for (const double u : uniforms(n)) {
      Index low = 0;  // A search without branches, which chance would mispredict.
      for (Index width = shares.size(); width > 1; width -= width / 2)
        low += (shares[low + width / 2 - 1] <= u) * (width / 2);
      chosen.push_back(low);
    }
    return chosen;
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

// `draw(stream, components)` gives those components' rows as the columns of a matrix.
template <class Draw>
RowMatrix draw_in_tasks(DrawRequest request, VectorView shares, Index d, Index terms, Draw draw) {
  require(request.count >= 0 && shares.size() > 0 && d > 0, "There is nothing to draw from.");
  RowMatrix result(request.count, d);
  const int threads = threads_for(request.count * (150.0 * (d + terms) + 10.0 * d * terms));
  parallel_for(count_pieces(request.count, kRowsPerTask), threads, [&](Index task, int) {
    const Range rows = piece(task, kRowsPerTask, request.count);
    Stream stream(request.seed, request.first + rows.begin);
    const std::vector<Index> chosen = stream.components(shares, rows.size());
    result.middleRows(rows.begin, rows.size()) = draw(stream, chosen).transpose();
  });
  return result;
}
}  // namespace

RowMatrix draw_local(DrawRequest request, VectorView shares, RowMatrixView rows,
                     NeighbourView neighbours, Index k, VectorView sizes, RowMatrixView root,
                     double spread, double own_share, Index nu) {
  const Index n = rows.rows(), d = rows.cols();
  require(shares.size() == n && sizes.size() == n && neighbours.rows() == n && 0 < k &&
              k <= neighbours.cols() && root.rows() == d && nu > 0 &&
              (root.cols() == d || root.cols() == 1),
          "The mixture's arrays do not agree in shape.");
  return draw_in_tasks(request, shares, d, k + nu, [&](Stream& stream, const auto& chosen) {
    const Index m = chosen.size();
    const Vector tails = (nu / stream.normals(m, nu).rowwise().squaredNorm().array()).sqrt();
    Matrix loads = stream.normals(k, m), X = stream.normals(d, m);
    if (root.cols() == 1)
      X.array().colwise() *= Vector(root.col(0)).array();
    else
      X = product(root.transpose(), X);
    for (Index i = 0; i < m; ++i) {
      const Index own = chosen[i];
      const auto members = neighbours.row(own).head(k);
      require(members.minCoeff() >= 0 && members.maxCoeff() < n, "No such neighbour.");
      auto load = loads.col(i).array();
      load *= tails[i] * std::sqrt(spread / k);
      load += (1 - own_share - load.sum()) / k;
      X.col(i) = tails[i] * sizes[own] * X.col(i) + own_share * rows.row(own).transpose();
      const auto term = [&](Index j) { return load[j] * rows.row(members[j]).transpose(); };
      Index j = 0;
      for (; j + 4 <= k; j += 4) X.col(i) += (term(j) + term(j + 1)) + (term(j + 2) + term(j + 3));
      for (; j < k; ++j) X.col(i) += term(j);
    }
    return X;
  });
}

RowMatrix draw_patches(DrawRequest request, VectorView shares, RowMatrixView means,
                       VectorView variances, RowMatrixView spans) {
  const Index n = means.rows(), d = means.cols(), q = spans.cols() / std::max<Index>(d, 1);
  require(shares.size() == n && variances.size() == n && spans.rows() == n && spans.cols() == q * d,
          "The mixture's arrays do not agree in shape.");
  return draw_in_tasks(request, shares, d, q, [&](Stream& stream, const auto& chosen) {
    const Index m = chosen.size();
    Matrix loads = stream.normals(q, m), X = stream.normals(d, m);
    for (Index i = 0; i < m; ++i) {
      const Index own = chosen[i];
      X.col(i) = std::sqrt(variances[own]) * X.col(i) + means.row(own).transpose();
      for (Index j = 0; j < q; ++j)
        X.col(i) += loads(j, i) * spans.row(own).segment(j * d, d).transpose();
    }
    return X;
  });
}
}  // namespace kernfold
