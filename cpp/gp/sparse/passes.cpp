#include "gp/sparse/passes.hpp"

#include "gp/gaussian.hpp"
#include "gp/sparse/moments.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
// What both passes first compute for a block of rows.
struct Loader {
  Loader(const InducingBasis& basis, const Observations& rows)
      : basis(basis), rows(rows), moments(make_moments(basis)), P(kBlock, basis.size()) {}

  void load(Range range) {
    load_block(rows.mean, range, inputs.mean);
    load_block(rows.variance, range, inputs.variance);
    inputs.first_row = rows.first + range.begin;
    precision.setOnes();
    observed.setZero();
    for (Index i = 0, n = range.begin; n < range.end; ++i, ++n) {
      precision[i] /= basis.noise() + (rows.extra_noise.size() > 0 ? rows.extra_noise[n] : 0);
      const double* y = rows.Y.row(n).data();
      Index count = 0;
      for (Index d = 0; d < rows.Y.cols(); ++d) count += y[d] == y[d];
      observed[i] = count;
    }
    inputs.weight = precision * observed / rows.Y.cols();
    moments->load(inputs, psi0, psi1);
    P.assign(psi1);
    basis.factor().whiten_rows(P, {0, kBlock});
  }

  const InducingBasis& basis;
  const Observations& rows;
  const std::unique_ptr<Moments> moments;
  InputBlock inputs;
  BlockColumn precision, observed, psi0;
  BlockArray psi1;
  PanelMatrix P;
};

void zero_the_gaps(PanelMatrix& R) {
  double* r = R.at(0, 0);
  for (Index k = 0, size = R.rows() * R.cols(); k < size; ++k) r[k] = r[k] == r[k] ? r[k] : 0;
}

void check_shapes(const InducingBasis& basis, const Observations& rows) {
  const Index n = rows.Y.rows(), q = basis.dimensions();
  require(basis.ready(), "The inducing points have not been set.");
  require(rows.Y.size() > 0 && rows.first >= 0, "Y is empty.");
  require(rows.mean.rows() == n, "The inputs must have one row for each row of Y.");
  require(rows.mean.cols() == q, "The inputs and the inducing points differ in dimension.");
  require(rows.variance.rows() == n && (rows.variance.cols() == 0 || rows.variance.cols() == q),
          "The variances must have the shape of the means.");
  require(rows.extra_noise.size() == 0 || (rows.extra_noise.size() == n && !rows.variance.cols()),
          "There must be one noise variance for each row of Y, and the inputs must be known.");
}

// Gives each thread one run of blocks, and adds up what sum(run) returns in a fixed order.
template <class Sum>
auto sum_over_threads(const InducingBasis& basis, const Observations& rows, Sum sum) {
  const double m = basis.size(), q = basis.dimensions();
  const double per_pair = rows.variance.cols() > 0 ? 20 + q : 2;
  const Index n = rows.Y.rows(), blocks = count_pieces(n, kBlock);
  const int threads = std::min<Index>(
      blocks, threads_for(n * m * (m * per_pair + 2 * rows.Y.cols() + 200 + 10 * q)));
  std::vector<decltype(sum(Range{}))> sums(threads);
  parallel_for(threads, threads, [&](Index task, int) {
    sums[task] = sum(Range{blocks * task / threads, blocks * (task + 1) / threads});
  });
  for (Index apart = 1; apart < threads; apart *= 2)
    parallel_for(count_pieces(threads - apart, 2 * apart),
                 threads_for(50 * m * m * threads / apart),
                 [&](Index pair, int) { sums[2 * pair * apart] += sums[(2 * pair + 1) * apart]; });
  return std::move(sums[0]);
}
}  // namespace

void check_shapes(const InducingBasis& basis, const InducingPosterior& q) {
  const Index m = basis.size();
  require(basis.ready() && q.mean.rows() == m && q.covariance.rows() == m &&
              q.covariance.cols() == m && q.shares.size() == q.mean.cols() && q.mean.size() > 0,
          "The posterior does not match the inducing points.");
}

void check_shapes(const InducingBasis& basis, const Statistics& s, Index columns) {
  const Index m = basis.size();
  require(basis.ready() && s.gram.rows() == m && s.gram.cols() == m && s.spread.rows() == m &&
              s.spread.cols() == m && s.pull.rows() == m && s.pull.cols() == columns && columns > 0,
          "The statistics do not match the inducing points.");
}

Statistics sum_statistics(const InducingBasis& basis, const Observations& rows,
                          const Matrix& weights, Matrix* features) {
  check_shapes(basis, rows);
  const Index n = rows.Y.rows(), d = rows.Y.cols(), m = basis.size();
  require(weights.size() == 0 || (weights.rows() == m && weights.cols() == d),
          "The weights do not match the inducing points and Y.");
  const bool uncertain = rows.variance.cols() > 0;
  const PanelMatrix weights_t(weights.transpose());
  if (features) features->resize(m, n);

  Statistics total = sum_over_threads(basis, rows, [&](Range blocks) {
    Loader block(basis, rows);
    PanelMatrix gram(m, m), pull(m, d), Pt(m, kBlock), Rt(d, kBlock);
    BlockArray P(kBlock, m);
    double rest = 0;
    for (Index index = blocks.begin; index < blocks.end; ++index) {
      check_interrupt();
      const Range range = piece(index, kBlock, n);
      block.load(range);
      if (uncertain) block.moments->add_spread();
      const BlockColumn root = block.inputs.weight.sqrt();
      unpack(block.P, P);
      if (features)
        features->middleCols(range.begin, range.size()) =
            (P.colwise() * block.precision.sqrt()).topRows(range.size()).transpose();
      Pt.assign((P.colwise() *= root).transpose());
      add_product(gram, lower_half(gram), Pt, Pt, {0, kBlock});

      Rt.assign(rows.Y.middleRows(range.begin, range.size()).transpose());
      if (weights.size() > 0) subtract_product(Rt, whole(Rt), weights_t, block.P, {0, m});
      zero_the_gaps(Rt);
      for (Index i = 0; i < kBlock; ++i) {
        const double precision = block.observed[i] > 0 ? block.precision[i] : 0;
        for (Index row = 0; row < d; row += kPanel) {
          auto r = Rt.strip(row, {i, i + 1}).col(0);
          rest -= 0.5 * precision * r.square().sum();
          r *= precision > 0 ? precision / root[i] : 0;
        }
      }
      add_product(pull, Pt, Rt);
      rest += 0.5 *
              (block.observed * (block.precision.log() - kLogTwoPi - block.precision * block.psi0))
                  .sum();
    }
    return Statistics{from_lower(gram, m), uncertain ? block.moments->spread() : Matrix::Zero(m, m),
                      pull.to_dense(m, d), rest};
  });
  if (uncertain) total.spread = basis.whiten(basis.whiten(total.spread).transpose());
  return total;
}

Matrix spread_slope(const InducingPosterior& q) {
  const double d = q.mean.cols();
  Matrix slope = -d * q.covariance - product_nt(q.mean * q.shares.asDiagonal(), q.mean);
  slope.diagonal().array() += d;
  return slope;
}

BasisGradient sum_gradients(const InducingBasis& basis, const Observations& rows,
                            const InducingPosterior& q, RowMatrix* d_mean, RowMatrix* d_variance) {
  check_shapes(basis, rows);
  check_shapes(basis, q);
  const Index n = rows.Y.rows(), d = rows.Y.cols(), m = basis.size();
  require(q.mean.cols() == d, "The posterior must have one column for each column of Y.");
  const Matrix& inverse = basis.inverse_factor();
  const Matrix G = rows.variance.cols() > 0 ? basis.unwhiten(0.5 * spread_slope(q)) : Matrix();
  const PanelMatrix mean_t(q.mean.transpose()), B(product_tn(inverse, q.mean));
  const PanelMatrix explain(inverse.transpose() - product_tn(inverse, q.covariance));
  if (d_mean) d_mean->resize(n, rows.mean.cols());
  if (d_variance) d_variance->resize(n, rows.variance.cols());

  return sum_over_threads(basis, rows, [&](Range blocks) {
    Loader block(basis, rows);
    PanelMatrix R(kBlock, d), product(kBlock, m);
    BlockArray d_psi1(kBlock, m), fit(kBlock, m), by_mean, by_variance;
    double by_noise = 0;
    for (Index index = blocks.begin; index < blocks.end; ++index) {
      check_interrupt();
      const Range range = piece(index, kBlock, n);
      block.load(range);
      R.assign(rows.Y.middleRows(range.begin, range.size()));
      subtract_product(R, whole(R), block.P, mean_t, {0, m});
      zero_the_gaps(R);
      set_product(product, R, B);
      unpack(product, fit);
      set_product(product, block.P, explain);
      unpack(product, d_psi1);

      BlockColumn error = block.psi0;
      for (Index i = 0; i < m; ++i) error -= d_psi1.col(i) * block.psi1.col(i);
      error *= block.observed;
      for (Index row = 0; row < kBlock; row += kPanel)
        error.segment<kPanel>(row) += R.strip(row, {0, d}).square().rowwise().sum();
      const BlockColumn precision = (block.observed > 0).select(block.precision, 0.0);
      by_noise += 0.5 * (precision * (precision * error - block.observed)).sum();

      for (Index i = 0; i < m; ++i)
        d_psi1.col(i) = precision * (fit.col(i) + block.observed * d_psi1.col(i));
      block.moments->pull_back(d_psi1, {-0.5 * d, G}, by_mean, by_variance);
      if (d_mean) d_mean->middleRows(range.begin, range.size()) = by_mean.topRows(range.size());
      if (d_variance && d_variance->cols() > 0)
        d_variance->middleRows(range.begin, range.size()) = by_variance.topRows(range.size());
    }
    BasisGradient gradient = block.moments->gradient();
    basis.add_noise_gradient(by_noise, gradient);
    return gradient;
  });
}

void finish_gradient(const InducingBasis& basis, const Statistics& statistics,
                     const InducingPosterior& q, BasisGradient& gradient) {
  check_shapes(basis, q);
  check_shapes(basis, statistics, q.mean.cols());
  const Matrix T = statistics.gram + statistics.spread;
  const Matrix W = product_nt(q.mean, q.mean) + q.mean.cols() * (T - product(q.covariance, T));
  basis.add_gradient(basis.unwhiten(-0.25 * (W + W.transpose())), true, gradient);
  if (statistics.spread.isZero(0)) return;
  const double term = 0.5 * spread_slope(q).cwiseProduct(statistics.spread).sum();
  basis.add_noise_gradient(-term / basis.noise(), gradient);
}
}  // namespace kernfold
