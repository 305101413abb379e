"""With a linear kernel, the best latents are principal components (Lawrence 2005)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core, matmul
from kernfold._subspace import as_rows, leading_eigenvectors
from kernfold._validation import Array
from kernfold.gp._inducing import InducingPosterior
from kernfold.gp._linear import Linear
from kernfold.latent._kernels import NOISE_FLOOR, noise_term
from kernfold.latent._rows import distinct_rows
from kernfold.latent._sparse_decoder import SAMPLE_ROWS, SparseDecoder


@dataclass(eq=False)
class Projection:
    """A linear map from rows to latents."""

    matrix: Array

    def __call__(self, Y: Array) -> Array:
        return matmul(Y, self.matrix)


def probabilistic_pca(Y: Array, n_components: int) -> tuple[Projection, Kernel, float]:
    """The map to latents, the kernel and the log likelihood, for centred rows of unit variance."""
    n, d = Y.shape
    ((values, axes),) = core.principal_subspaces(
        [core.Scatter(as_rows(Y))], min(n_components, n, d)
    )
    lengths, kernel, per_column = _solve(values**2 / d, np.einsum("ij,ij->", Y, Y) / d, n)
    return _padded(axes * (lengths / values), n_components), kernel, d * per_column


def linear_decoder(kernel: Any, latents: Array, Y: Array) -> SparseDecoder:
    """A linear function is fixed by its values on the axes, so those are exact inducing points.

    The columns of `latents` are orthogonal, which makes the posterior's covariance diagonal.
    """
    (n, q), noise = latents.shape, kernel.k2.noise_level
    variances = noise / (noise + np.einsum("ij,ij->j", latents, latents))
    mean = (variances / noise)[:, np.newaxis] * matmul(latents.T, Y)
    posterior = InducingPosterior(kernel, np.eye(q), mean, uncertainty=np.diag(variances))
    if n > SAMPLE_ROWS:
        sample = np.sort(np.random.default_rng(0).choice(n, SAMPLE_ROWS, replace=False))
        if (Y[sample] == Y[sample[0]]).all():  # A density needs two distinct rows.
            sample[0] = np.abs(Y - Y[sample[0]]).sum(axis=1).argmax()
        latents, Y = latents[sample], Y[sample]
    first, which = distinct_rows(Y)
    counts, points = np.bincount(which).astype(np.float64), np.empty((len(first), 0))
    priors = np.zeros((1, q)), np.ones((1, q))
    return SparseDecoder(
        posterior, latents[first], Y[first], counts, points, *priors, n > 2 * SAMPLE_ROWS
    )


def is_symmetric(A: Array) -> bool:
    """To well beyond single precision's rounding. Tiles keep the transposed reads in the cache."""
    if A.shape[0] != A.shape[1]:
        return False
    tiles = [slice(first, first + 128) for first in range(0, len(A), 128)]
    gaps = (np.abs(A[i, j] - A[j, i].T).max() for k, i in enumerate(tiles) for j in tiles[: k + 1])
    gap = max(gaps)
    return gap <= 1e-5 * np.abs(A.diagonal()).max() or gap <= 1e-5 * max(A.max(), -A.min())


def kernel_pca(centred_gram: Array, n_components: int) -> tuple[Projection, Kernel, float]:
    """The same for a Gram matrix of unit mean diagonal, which stands for Y Y' / d with d = 1."""
    values, vectors = leading_eigenvectors(centred_gram, n_components)
    kept = values > 1e-12 * values[0]
    lengths, kernel, likelihood = _solve(values[kept], np.trace(centred_gram), len(centred_gram))
    return _padded(vectors[:, kept] * (lengths / values[kept]), n_components), kernel, likelihood


def _solve(leading: Array, trace: float, n: int) -> tuple[Array, Kernel, float]:
    """From the top of the spectrum of Y Y' / d: each latent column's length, and so on."""
    rest, n_rest = max(trace - leading.sum(), 0), n - len(leading)
    noise = max(rest / n_rest, NOISE_FLOOR)
    fitted = np.maximum(leading, noise)
    loss = np.sum(np.log(fitted) + leading / fitted) + n_rest * np.log(noise) + rest / noise
    kernel = Linear(1.0, "fixed") + noise_term(noise)
    return np.sqrt(fitted - noise), kernel, -0.5 * float(loss + n * np.log(2 * np.pi))


def _padded(matrix: Array, n_components: int) -> Projection:
    """Dimensions beyond the data's rank are zero."""
    padded = np.zeros((len(matrix), n_components))
    padded[:, : matrix.shape[1]] = matrix
    return Projection(padded)
