"""With a linear kernel, the best latents are principal components (Lawrence 2005)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.gaussian_process.kernels import Sum

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._subspace import as_rows, leading_eigenvectors
from kernfold._validation import Array
from kernfold.gp._inducing import InducingPosterior
from kernfold.gp._linear import Linear
from kernfold.latent._kernels import NOISE_FLOOR, noise_term
from kernfold.latent._sparse_decoder import SAMPLE_ROWS, SparseDecoder
from kernfold.latent._starts import with_width
from kernfold.latent._table import as_checked, has_gaps
from kernfold.latent._units import Units

_WIDEST_GRAM = 1000  # Beyond this, iterating on the rows is quicker than forming X'X.
_ADVICE = "Use kernel=kernfold.gp.Linear(), which reads them in blocks."


@dataclass(eq=False)
class Projection:
    """A linear map from rows to latents."""

    matrix: Array

    def __call__(self, Y: Array) -> Array:
        return matmul(Y, self.matrix)


class Solution(NamedTuple):
    units: Units
    scale: float
    encoder: Projection
    latents: Array
    kernel: Sum
    likelihood: float  # In the data's units.
    decoder: SparseDecoder | None


def probabilistic_pca(X: Array, q: int) -> Solution | None:
    """For an unchecked array of any real type. None if it has gaps."""
    if (found := _principal_axes(X, q)) is None:
        return None
    units, scale, squares, axes = found
    n, d, rank = len(X), *axes.shape
    gains, kernel, likelihood = _solve(squares / d, n, n)
    W = with_width(axes * (gains / math.sqrt(d)), q)
    latents, noise = units.project(X, W), kernel.k2.noise_level

    # A linear function is fixed by its values on the axes, so those are exact inducing points.
    # The latents' columns are orthogonal, which makes the posterior's covariance diagonal.
    spectrum = np.zeros(q)
    spectrum[:rank] = squares
    variances = noise / np.maximum(spectrum / d, noise)
    mean = (W * (spectrum * variances / noise)).T
    identity = np.eye(q)
    posterior = InducingPosterior(kernel, identity, mean, uncertainty=identity * variances)
    decoder = _decoder(posterior, X, units, latents)
    likelihood = d * (likelihood - n * math.log(scale))
    return Solution(units, scale, Projection(W), latents, kernel, likelihood, decoder)


def _principal_axes(X: Array, q: int) -> tuple[Units, float, Array, Array] | None:
    """X's units and their scale, and in those the leading eigenvalues of X'X and their vectors."""
    (n, d), work = X.shape, f"PCA of {len(X):,} rows"
    require_memory(n * (q + d * (X.dtype.char not in "df")), work, _ADVICE)
    if d <= min(max(n, 64), _WIDEST_GRAM) and (found := core.principal_in_one_pass(X, q)):
        mean, deviation, squares, axes = found
        kept = np.count_nonzero(deviation)
        scale = math.hypot(*deviation.tolist()) / math.sqrt(kept)
        units = Units(mean, np.sign(deviation) * scale)
        return units, scale, squares / scale**2, axes if kept == d else axes[deviation > 0]
    if has_gaps(X):
        return None
    require_memory(2.0 * n * d, work, _ADVICE)
    units = Units.of(as_checked(X, allow_nan=False))
    Y = units.to_model(X)
    ((values, axes),) = core.principal_subspaces([core.Scatter(as_rows(Y))], min(q, Y.shape[1]))
    return units, units.scale.max(), values**2, axes


def _decoder(posterior: InducingPosterior, X: Array, units: Units, Z: Array) -> SparseDecoder:
    (n, q), sample = Z.shape, None
    if n > SAMPLE_ROWS:
        sample = core.spread_indices(n, SAMPLE_ROWS)
        first = X[sample[0]]
        if (X[sample[-1]] == first).all() and (X[sample] == first).all():
            sample[0] = (first != X).any(axis=1).argmax()  # A density needs two distinct rows.
    rows, priors = units.to_model(X, sample), (np.zeros((1, q)), np.ones((1, q)))
    latents, points = (
        Z.copy() if sample is None else Z.take(sample, axis=0),
        np.empty((len(rows), 0)),
    )
    return SparseDecoder(
        posterior, latents, rows, np.empty(0), points, *priors, n > 2 * SAMPLE_ROWS
    )


def _is_symmetric(A: Array) -> bool:
    """To well beyond single precision's rounding. Tiles keep the transposed reads in the cache."""
    if A.shape[0] != A.shape[1]:
        return False
    tiles = [slice(first, first + 128) for first in range(0, len(A), 128)]
    gaps = (np.abs(A[i, j] - A[j, i].T).max() for k, i in enumerate(tiles) for j in tiles[: k + 1])
    gap = max(gaps)
    return gap <= 1e-5 * np.abs(A.diagonal()).max() or gap <= 1e-5 * max(A.max(), -A.min())


def kernel_pca(X: Array, q: int) -> Solution:
    """For a Gram matrix, which when centred and scaled stands for Y Y' / d with d = 1."""
    require_memory(3.0 * X.size, f"Kernel PCA of {len(X):,} rows", "Fit a sample of them.")
    gram, n = as_checked(X, allow_nan=False), len(X)
    if not _is_symmetric(gram):
        raise ValueError('With kernel="precomputed", X must be a square, symmetric matrix.')
    mean = gram.mean(axis=0)
    if not (variance := gram.diagonal().mean() - mean.mean()) > 0:
        raise ValueError("X is not a Gram matrix of rows that differ: centred, it has no trace.")
    units, scale = Units(mean, np.full(n, variance)), math.sqrt(variance)
    centred = units.to_model(gram)
    centred -= centred.mean(axis=1, keepdims=True)
    values, vectors = leading_eigenvectors(centred, q)
    kept = values > 1e-12 * values[0]
    gains, kernel, likelihood = _solve(values[kept], np.trace(centred), n)
    encoder = Projection(with_width(vectors[:, kept] * (gains / np.sqrt(values[kept])), q))
    likelihood -= n * math.log(scale)
    return Solution(units, scale, encoder, encoder(centred), kernel, likelihood, None)


def _solve(leading: Array, trace: float, n: int) -> tuple[Array, Sum, float]:
    """From the top of the spectrum of Y Y' / d: the share of each component's length that the noise
    leaves, the kernel, and the log likelihood of one column.
    """
    values = leading.tolist()  # They are so few that NumPy would be slower.
    rest, n_rest = max(trace - sum(values), 0), n - len(values)
    noise = max(rest / n_rest, NOISE_FLOOR)
    loss = sum(math.log(max(value, noise)) + min(value / noise, 1) for value in values)
    loss += n_rest * math.log(noise) + rest / noise + n * math.log(2 * math.pi)
    gains = np.sqrt([max(1 - noise / value, 0) for value in values])
    return gains, Sum(Linear(1.0, "fixed"), noise_term(noise)), -0.5 * loss
