#pragma once
#include <functional>
#include <optional>
#include <random>

#include "linalg/types.hpp"

namespace kernfold {
using Random = std::mt19937_64;

// Minus the log density at a point, up to a constant, with its gradient. Empty where the density
// is zero or cannot be evaluated; a trajectory that meets such a point is rejected.
using Energy = std::function<std::optional<double>(VectorView point, Vector& gradient)>;

struct HmcOptions {
  double step = 0.01;  // The first leapfrog step; adaptation soon forgets it.
  Index max_leaps = 25;
  double target_acceptance = 0.75;
};

// Hamiltonian Monte Carlo (Neal 2011) with a mass for each coordinate. Each trajectory draws its
// number of leaps and jitters its step, so that none falls in time with the target's periods.
// It keeps nothing of the energy between draws, so it can alternate with Gibbs updates that
// change the energy. One thread at a time may use it; a draw does not allocate.
class Hmc {
 public:
  // A good mass is the energy's curvature along its coordinate. An infinite one holds it still.
  Hmc(VectorView masses, HmcOptions options);
  void set_masses(VectorView masses);

  // Runs one trajectory from `point`, and moves it there if that is accepted. With `adapt`, also
  // tunes the step by dual averaging (Hoffman and Gelman 2014). Such draws are burn-in: only those
  // without it leave the target unchanged. Throws NumericalError if the energy is empty at `point`.
  bool draw(const Energy& energy, Vector& point, Random& random, bool adapt);

  double step() const { return step_; }      // The one that draws use without adaptation.
  double energy() const { return energy_; }  // At the point that the last draw left.
  double acceptance() const;                 // The mean probability since adaptation last ran.

 private:
  std::optional<double> run_trajectory(const Energy& energy, double step, Index leaps);
  void adapt_step(double acceptance);

  HmcOptions options_;
  Vector scales_;  // 1 / sqrt(mass). Momenta are kept divided by sqrt(mass).
  Vector position_, momentum_, gradient_;
  double step_, trial_step_, energy_ = 0;
  double shortfall_ = 0, accepted_ = 0;  // The mean lack of acceptance, and its later sum.
  Index adaptations_ = 0, draws_ = 0;
};
}  // namespace kernfold
