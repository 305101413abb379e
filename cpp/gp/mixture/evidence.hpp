#pragma once
#include "gp/mixture/chain.hpp"

namespace kernfold {
// For each chain on the rows Y, a noisy estimate of the log probability of its mode, up to a
// constant: its exact log density plus the entropy of the latents, each taken as a Gaussian given
// the others. The density alone would favour whichever chain has squeezed its latents most.
//
// Each chain takes `steps` steps of burn-in, and its estimate is the mean of `readings` over their
// last half. One costs O(n^3) for each pattern of gaps. A chain's theta must be the covariance's.
Vector estimate_evidence(const std::vector<WarpedChain*>& chains, RowMatrixView Y,
                         const Covariance& covariance, Index steps, Index readings);
}  // namespace kernfold
