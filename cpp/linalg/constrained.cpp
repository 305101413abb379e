#include "linalg/constrained.hpp"

#include <cmath>
#include <deque>

#include "linalg/cholesky.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

namespace kernfold {
namespace {
// In units of the miss's standard deviation.
constexpr double kFirstStiffness = 300, kLastStiffness = 1e13, kTolerance = 1e-5, kHopeless = 1e3;
constexpr double kSettled = 0.01;  // In nats.
constexpr Index kMaxRounds = 40, kMaxSteps = 40;
constexpr size_t kSecants = 12;

struct Point {
  Vector x, miss;
  Expansion loss;
};

// The merit is loss + stiffness / 2 |miss + shift|^2, where stiffness shift is the multiplier.
class Search {
 public:
  Search(const ConstrainedProblem& problem, const Vector& start)
      : problem_(problem), at_(visit(start)), factor_(start.size()) {
    linearise();
    require(at_.miss.size() > 0 && at_.miss.allFinite() && J_.allFinite(),
            "The constraint or its Jacobian is empty or not finite at the start.");
    if (!std::isfinite(at_.loss.value) || !factor_.factor(at_.loss.hessian))
      throw NumericalError("The loss cannot be evaluated at the start.");
    const Eigen::ArrayXd variances = factor_.whiten(J_).colwise().squaredNorm();
    variance_ = variances.mean() > 0 ? variances.mean() : 1;
    tolerances_ = kTolerance * variances.max(1e-12 * variance_).sqrt();
    // A far target starts softer, so that all the variables move towards it in step.
    stiffness_ = kFirstStiffness / (variance_ + std::sqrt(variance_) * at_.miss.norm());
    const Vector pull = product_tn(factor_.solve(J_), at_.loss.gradient);
    shift_ = -spread(1e-5).solve(pull) / stiffness_;  // The force that held the start in place.
  }

  ConstrainedSolution run() {
    bool reached = false;
    for (Index round = 0; round < kMaxRounds; ++round) {
      const double before = at_.miss.norm();
      descend();
      if ((reached = (at_.miss.array().abs() <= tolerances_).all())) break;
      shift_ += at_.miss;
      if (round == 0 || at_.miss.norm() < 0.1 * before) continue;
      const double progress =
          (before - at_.miss.norm()) / std::min(before, 30 * std::sqrt(variance_));
      if (progress < 0.005 && hopeless()) break;
      if (stiffness_ * variance_ < kLastStiffness) stiffness_ *= 10, shift_ /= 10;
    }
    return {at_.x, at_.loss.value, at_.miss.norm(), reached};
  }

 private:
  Point visit(const Vector& x) const { return {x, problem_.miss(x), problem_.loss(x)}; }
  Vector force() const { return stiffness_ * (at_.miss + shift_); }
  double merit(const Point& p) const {
    return p.loss.value + stiffness_ / 2 * (p.miss + shift_).squaredNorm();
  }

  // What the slopes fail to predict of the change in the miss.
  Vector bend(const Point& from, const Point& to) const {
    return to.miss - from.miss - J_.transpose().lazyProduct(to.x - from.x);
  }

  void linearise() {
    Matrix J = problem_.slopes(at_.x);
    require(J.rows() == at_.x.size() && J.cols() == at_.miss.size(),
            "The Jacobian must have one entry for each variable and each value.");
    if (J_.size() > 0 && !J.allFinite()) return;
    if (J_.size() > 0) secants_.emplace_back(at_.x - linearised_.x, J - J_);
    if (secants_.size() > kSecants) secants_.pop_front();
    J_ = std::move(J);
    linearised_ = {at_.x, at_.miss, {}};
  }

  // The factor of the miss's covariance under exp(-loss), with a relative ridge.
  Cholesky spread(double ridge) {
    const Matrix whitened = factor_.factor(at_.loss.hessian) ? factor_.whiten(J_) : Matrix(0 * J_);
    Matrix C = product_tn(whitened, whitened);
    C.diagonal().array() += ridge * variance_;
    Cholesky factor(C.rows());
    if (!factor.factor(C)) throw NumericalError("The constraint's Jacobian overflows.");
    return factor;
  }

  // Whether even a linear constraint would need an absurd move, whatever the units of its values.
  bool hopeless() { return spread(1e-12).whiten(at_.miss).norm() > kHopeless; }

  // The curvature of the penalty: stiffness J J', and the force times the constraint's own, by
  // symmetric rank-one updates. Without that, steps overshoot wherever the constraint pulls hard.
  Matrix curvature() const {
    Matrix left(J_.rows(), J_.cols() + secants_.size()), right(left.rows(), left.cols());
    const Index first = J_.cols();
    left.leftCols(first) = stiffness_ * J_, right.leftCols(first) = J_;
    const Vector pull = force();
    Index count = first;
    for (const auto& [step, change] : secants_) {
      auto r = right.col(count);
      r = change.lazyProduct(pull);
      for (Index i = first; i < count; ++i) r -= right.col(i).dot(step) * left.col(i);
      if (std::abs(r.dot(step)) > 0.05 * r.norm() * step.norm())
        left.col(count++) = r / r.dot(step);
    }
    return product_nt(left.leftCols(count), right.leftCols(count));
  }

  void descend() {
    for (Index i = 0; i < kMaxSteps; ++i) {
      check_interrupt();
      const Matrix rest = curvature();
      for (Index tries = 0; !factor_.factor((1 + damping_) * at_.loss.hessian + rest); ++tries) {
        if (tries == 50) return;
        damping_ = 3 * damping_ + 1;
      }
      const Vector gradient = at_.loss.gradient + J_.lazyProduct(force());
      const Vector step = -factor_.solve(gradient);
      const double promised = -gradient.dot(step) / 2;
      const bool last = promised < kSettled + 1e-5 * force().norm() * std::sqrt(variance_);
      const double gain = try_step(step, promised);
      if (gain > 0.5 * promised) damping_ /= 3;
      if (gain < 0.1 * promised && promised > 1e-9) damping_ = 3 * damping_ + 1;
      // Slopes are kept for as long as they predict well, and so for ever if they are constant.
      const double error = bend(linearised_, at_).norm();
      if (error * force().norm() > kSettled || error * error > 1e-3 * variance_) linearise();
      if (last) return;
    }
  }

  // Takes the step if it lowers the merit, and returns by how much.
  double try_step(const Vector& step, double promised) {
    Point trial = visit(at_.x + step);
    require(trial.miss.size() == at_.miss.size(), "The constraint changed its number of values.");
    if (!std::isfinite(merit(trial))) return 0;
    const Vector error = bend(at_, trial);
    if (stiffness_ * error.squaredNorm() > promised) {  // A straight step left a curved constraint.
      const Vector push = stiffness_ * J_.lazyProduct(error);
      Point corrected = visit(trial.x - factor_.solve(push));
      if (corrected.miss.size() == error.size() && merit(corrected) < merit(trial))
        trial = std::move(corrected);
    }
    const double gain = merit(at_) - merit(trial);
    // A step too small to change the merit still closes the constraint's last digits.
    if (gain > 0 || promised < 1e-9) at_ = std::move(trial);
    return gain;
  }

  const ConstrainedProblem& problem_;
  Point at_, linearised_;
  Matrix J_;
  std::deque<std::pair<Vector, Matrix>> secants_;  // Moves, and how they changed the slopes.
  Cholesky factor_;
  Vector shift_;
  Eigen::ArrayXd tolerances_;
  double variance_, stiffness_, damping_ = 0;
};
}  // namespace

ConstrainedSolution minimise_constrained(const ConstrainedProblem& problem, const Vector& start) {
  require(start.size() > 0, "There must be something to vary.");
  return Search(problem, start).run();
}
}  // namespace kernfold
