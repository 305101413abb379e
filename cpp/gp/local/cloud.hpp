#pragma once
#include <vector>

#include "gp/local/local_mixture.hpp"
#include "linalg/cholesky.hpp"

namespace kernfold::local {
// A mixture's rows, centred, and in units that give the shared matrix a unit diagonal.
// P is that matrix's inverse, and lengths are measured by it.
struct Cloud {
  Cloud(RowMatrixView rows, LocalMixture::Neighbours neighbours, const Matrix& shared, Vector sizes,
        double spread, double own_share);

  bool diagonal() const { return shared.size() == 0; }
  const RowMatrix& duals() const { return diagonal() ? rows : weighted; }  // rows P

  // Where `row` is among a component's k members, or k if it is not.
  Index position(Index component, Index row) const {
    const Index* members = &neighbours(component, 0);
    return row < 0 ? k : std::find(members, members + k, row) - members;
  }

  Index n, d, k;
  LocalMixture::Neighbours neighbours;  // Each row is first among its own.
  Vector sizes;
  double spread, own_share;
  Eigen::ArrayXd centre, scale, log_scale;
  RowMatrix rows, weighted;
  Matrix shared, precision;    // Empty if they are the identity.
  double log_determinant = 0;  // Of `shared`.
  PanelMatrix dual_panels, precision_panels;
  Eigen::ArrayXd norms;  // Squared lengths, padded as the panels are.
};

// One new row y as the cloud sees it, with zeros for its gaps. On one thread.
//
// With U U' the inverse of P's block of unseen columns, and t(a) = U' (P a)[unseen], the inner
// product over the seen columns is a' P b - t(a)' t(b). So a pattern of u gaps costs u^2 for each
// of the cloud's rows, where whitening the seen columns would cost d^2. Also, U t(a) is what the
// unseen entries of a have beyond their regression on the seen ones.
class Query {
 public:
  explicit Query(const Cloud& cloud);

  void load(RowMatrixView Y);  // Up to kPanel rows, which share a matrix product.
  void turn_to(Index i, Eigen::Ref<const Eigen::RowVectorXd> given);  // The i-th of those.

  void gather_t(Index row, double* to) const;  // With a stride of kPanel.

  // Of the pattern of gaps.
  std::vector<Index> seen, unseen;
  Index pattern = 0;                                // Changes when those do.
  double log_determinant = 0, log_volume = 0;       // Of `shared` and `scale` on the seen columns.
  PanelMatrix U{0, 0, PanelMatrix::Shape::kUpper};  // Unused if the cloud is diagonal.
  Eigen::ArrayXd variance;                          // Of the unseen columns given the others.

  // Of the row. Its squared distance to row i, over the seen columns, is norm + excess[i].
  Eigen::ArrayXd y, t, excess;
  double norm = 0;

 private:
  void turn_to_pattern();

  const Cloud& cloud_;
  PanelMatrix rows_, duals_, products_;
  Cholesky factor_;
  Matrix inverse_;                                  // U, dense.
  Eigen::Array<double, kPanel, Eigen::Dynamic> T_;  // t of the cloud's rows, a panel at a time.
  Eigen::ArrayXd norms_;                            // Their squared lengths on the seen columns.
  std::vector<Index> now_seen_, now_unseen_;
};

// Hands out indices in the order of their values. Each costs two short vector scans, so that a
// few dozen of thousands come far sooner than from a heap or a partial sort.
class Ranking {
 public:
  void start(const Eigen::ArrayXd& values, Index n, Index left_out);
  Index next();

 private:
  static constexpr Index kGroup = 32;
  Eigen::Array<double, kGroup, Eigen::Dynamic> keys_;  // Values, with the index in the last bits.
  Eigen::ArrayXd least_;                               // Of each group.
  Index n_ = 0, mask_ = 0;
};
}  // namespace kernfold::local
