#include "adaptation/damping.hpp"
#include "adaptation/distances.hpp"
#include "adaptation/landmarks.hpp"
#include "adaptation/mmd.hpp"
#include "adaptation/shares.hpp"
#include "bindings/progress.hpp"

namespace kernfold {
namespace {
void bind_adaptation_shift(py::module_& m) {
  m.def(
      "median_squared_distance", [](const Rows& X) { return PairDistances(X).median(); },
      ReleaseGil());
  m.def(
      "squared_mmd",
      [](const Rows& X, Index n_first, std::optional<double> precision, py::handle report) {
        require(n_first > 0 && n_first < X.rows(), "Each sample needs a row.");
        return squared_mmd(X, n_first, precision, reporting_to(report));
      },
      ReleaseGil());

  m.def(
      "changed_shares",
      [](const Rows& source, IndicesView labels, Index n_classes, const Rows& target,
         MatrixView directions, const Vector& apart, const Vector& unit) {
        require(apart.size() == unit.size() && (apart.size() == 0 || apart.size() == source.cols()),
                "The offset needs an entry for each column, or none.");
        require(labels.size() == source.rows(), "Each source row needs a label.");
        return changed_shares(source, labels, n_classes, target, directions, {apart, unit});
      },
      ReleaseGil());
  m.def(
      "reweighted_moments",
      [](const Rows& source, IndicesView labels, VectorView shares) {
        auto [mean, deviation] = reweighted_moments(source, labels, shares);
        return std::pair(std::move(mean), std::move(deviation));
      },
      ReleaseGil());

  m.def(
      "damping",
      [](MatrixView source, IndicesView labels, Index n_classes, MatrixView target) {
        require(labels.size() == source.cols() && n_classes > 1,
                "Each source point needs a label, of two classes or more.");
        require(source.rows() == target.rows() && source.size() > 0 && target.size() > 0,
                "Both domains need points of one dimension.");
        return damping(source, labels, n_classes, target);
      },
      ReleaseGil());

  m.attr("LANDMARK_THRESHOLD") = kLandmarkThreshold;
  m.def(
      "select_landmarks",
      [](MatrixView source, IndicesView labels, MatrixView target, double target_size,
         VectorView precisions, Index n_blocks, py::handle report) {
        require(labels.size() == source.cols() && n_blocks >= 1 && n_blocks <= source.cols() &&
                    source.size() > 0 && target.size() > 0,
                "Each source row needs a label, and each block and domain a row.");
        auto [weights, gaps, spreads, weighted, before, after] = select_landmarks(
            source, labels, target, target_size, precisions, n_blocks, reporting_to(report));
        return std::vector<Matrix>{weights, gaps, spreads, weighted, before, after};
      },
      ReleaseGil());
}

const Binder adaptation_shift_binder(bind_adaptation_shift);
}  // namespace
}  // namespace kernfold
