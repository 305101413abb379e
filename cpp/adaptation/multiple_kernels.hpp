#pragma once
#include <vector>

#include "linalg/rows.hpp"

namespace kernfold {
// A class's scores are the sum over kernels q of factors[q] K_q duals, plus its bias.
struct KernelMixture {
  Vector weights;  // On the simplex.
  Vector factors;  // Each weight, divided by its kernel's trace.
  Matrix duals;    // (points, classes)
  Vector biases;
  bool converged;
};

// Learns a convex combination of kernels that one-against-rest support vector machines share
// (Rakotomamonjy et al., 2008), for each of the increasing `costs`. Each (n, n) kernel is first
// divided by its trace once centred. Every class must occur. The duality gap ends below `tolerance`
// of the objective.
std::vector<KernelMixture> fit_multiple_kernels(const std::vector<Rows>& kernels,
                                                IndicesView labels, Index n_classes,
                                                VectorView sample_weight, VectorView costs,
                                                double tolerance, const Progress& progress);
}  // namespace kernfold
