#include "gp/learning_curve.hpp"

#include "linalg/parallel.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace kernfold {
// Each eigenfunction keeps the share level / (level + size * eigenvalue) of its variance. The bound
// takes the noise for the level, and the approximation the noise plus the error that then remains.
std::pair<Vector, Vector> learning_curve(MatrixView K, double noise, VectorView sizes) {
  require(K.rows() == K.cols() && K.size() > 0, "K must be square.");
  const Eigen::ArrayXd spectrum = largest_eigenvalues(K, K.rows()).array().max(0) / K.rows();
  Vector errors(sizes.size()), bounds(sizes.size());
  Eigen::ArrayXd kept;
  for (Index i = 0; i < sizes.size(); ++i) {
    check_interrupt();
    const auto remaining = [&](double level) {
      kept = level / (level + sizes[i] * spectrum);
      return (kept * spectrum).sum();
    };
    bounds[i] = remaining(noise);
    // The function is concave, so Newton's steps from the prior variance fall to its fixed point.
    double& error = errors[i] = spectrum.sum();
    for (int steps = 0; steps < 200; ++steps) {
      const double level = noise + error, excess = error - remaining(level);
      const double slope = (kept * (1 - kept) * spectrum).sum() / level;
      const double step = excess / std::max(1 - slope, 1e-12);
      if (error -= step; step <= 1e-7 * error) break;
    }
  }
  return {std::move(errors), std::move(bounds)};
}
}  // namespace kernfold
