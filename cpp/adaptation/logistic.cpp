#include "adaptation/logistic.hpp"

#include "adaptation/scores.hpp"
#include "linalg/lbfgs.hpp"
#include "linalg/parallel.hpp"

namespace kernfold {
Matrix fit_logistic(const Rows& X, IndicesView labels, Index n_classes, VectorView sample_weight,
                    double cost, const Progress& progress) {
  const Index D = X.cols();
  const Matrix Y = indicators(labels, n_classes);
  const double penalty = (n_classes == 2 ? 2 : 1) / cost;
  LbfgsOptions options;
  options.max_iterations = 200, options.memory = 6, options.window = 3, options.first_step = 0.03;
  options.tolerance = 5e-5 * sample_weight.sum();
  Lbfgs search(Vector::Zero((D + 1) * n_classes), options);
  Matrix gradient(D + 1, n_classes), sums(n_classes + 1, max_threads());
  while (search.running()) {
    progress(search.iterations() / std::hypot(search.iterations(), 30));
    const Eigen::Map<const Matrix> W(search.trial().data(), D + 1, n_classes);
    sums.setZero();  // For each task, the biases' gradient and then the loss.
    const auto to_residuals = [&](Range rows, Eigen::Ref<Matrix> scores, Index task) {
      const auto weights = sample_weight.segment(rows.begin, rows.size());
      scores.rowwise() += W.row(D);
      softmax(scores);
      for (Index i = 0; i < rows.size(); ++i)
        sums(n_classes, task) -= weights[i] * std::log(scores(i, labels[rows.begin + i]));
      scores = weights.asDiagonal() * (scores - Y.middleRows(rows.begin, rows.size()));
      sums.col(task).head(n_classes) += scores.colwise().sum();
    };
    gradient.topRows(D) = X.there_and_back(W.topRows(D), to_residuals) + penalty * W.topRows(D);
    gradient.row(D) = sums.topRows(n_classes).rowwise().sum();
    search.tell(sums.row(n_classes).sum() + penalty / 2 * W.topRows(D).squaredNorm(),
                Eigen::Map<const Vector>(gradient.data(), gradient.size()));
  }
  return search.solution().reshaped(D + 1, n_classes);
}
}  // namespace kernfold
