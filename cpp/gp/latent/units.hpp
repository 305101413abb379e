#pragma once
#include <optional>
#include <utility>
#include <vector>

#include "linalg/rows.hpp"
#include "linalg/strided.hpp"

namespace kernfold {
// The changes between the data's units and a model's, each in one pass over the rows.
// `mean` and `scale` have an entry for each column of the data. The model omits those of scale 0.
class Units {
 public:
  Units(Vector mean, Vector scale);

  // (X - mean) / scale for the chosen rows or else all, and the largest magnitude in it. NaNs stay,
  // and do not count for that.
  std::pair<RowMatrix, double> to_model(const Strided& X,
                                        const std::optional<Indices>& chosen) const;

  // Y scale, plus the mean if `shifted`. A single column of Y stands for all the model's.
  // X (n, columns()) may be Y itself.
  void to_data(RowMatrixView Y, bool shifted, Eigen::Ref<RowMatrix> X) const;

  // to_model(X) W for a few columns of W, and a bound on its magnitudes. A row's result is
  // the same whatever rows come with it, and is not finite if one of its entries is not.
  std::pair<RowMatrix, double> project(const Strided& X, const Strided& W) const;

  Index columns() const { return mean_.size(); }

 private:
  Vector mean_;
  std::vector<Index> kept_;
  // Short rows would leave vector registers half empty, so `run_` rows are treated as one.
  Index run_;
  Vector kept_means_, kept_scales_;  // Repeated for a run.
};
}  // namespace kernfold
