"""Quick looks at which columns, and which directions, numeric targets depend on."""

import numpy as np
from scipy.optimize import minimize
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

from kernfold._blas import serial_blas
from kernfold._native import core, matmul
from kernfold._subspace import principal_subspace
from kernfold._validation import Array
from kernfold.gp._evidence import Evidence
from kernfold.gp._hyperparameters import bounds_of, theta_of
from kernfold.latent._kernels import noise_term
from kernfold.latent._starts import squared_distances

_MOST_COLUMNS, _LEAST_RELEVANCE, _ITERATIONS = 200, 0.05, 15
_ROUNDS, _DIRECTIONS, _WIDTH, _RIDGE = 5, 10, 3.0, 0.1


def relevance(Y: Array, values: Array) -> Array:
    """About 1 on average: from a short fit of a process with a length scale for each column."""
    d = Y.shape[1]
    if not 1 < d <= _MOST_COLUMNS:
        return np.ones(d)
    shape = RBF(np.full(d, np.sqrt(d)), (0.3, 100.0))
    kernel = ConstantKernel(1.0, (0.1, 10.0)) * shape + noise_term(0.2)
    evidence = Evidence(kernel, Y, values, np.empty(0))

    def loss(theta: Array) -> tuple[float, Array]:
        value, gradient = evidence(theta, True)
        return -value, -gradient

    options = {"maxiter": _ITERATIONS}
    with serial_blas():
        end = minimize(loss, theta_of(kernel), jac=True, bounds=bounds_of(kernel), options=options)
    weights = np.exp(-2 * end.x[1:-1])
    return (_LEAST_RELEVANCE + weights / weights.mean()) / (1 + _LEAST_RELEVANCE)


def steepest_directions(Y: Array, values: Array) -> Array:
    """A few axes (d, k) along which a kernel regression of the values changes, steepest first.

    Each round measures distances by the mean outer product of the last regression's gradients.
    """
    Z, metric = Y, None
    for _ in range(_ROUNDS):
        K = np.exp(squared_distances(Z) * (-_WIDTH / 2 / (Z.var(axis=0).sum() + 1e-300)))
        factor = core.Cholesky((K + _RIDGE * np.eye(len(K))).T)
        pulls = [K * weights for weights in factor.solve(np.asfortranarray(values)).T]
        slopes = np.vstack([matmul(P, Z) - P.sum(axis=1, keepdims=True) * Z for P in pulls])
        both = np.r_[slopes, -slopes]  # So that centring leaves them as they are.
        both = both if metric is None else matmul(both, metric.T)
        sizes, axes = principal_subspace(both, min(_DIRECTIONS, *both.shape))
        if len(sizes) == 0:
            break
        metric = axes * (sizes / sizes[0])
        Z = matmul(Y, metric)
    return axes
