"""With a linear kernel, the best latents are principal components (Lawrence 2005)."""

from dataclasses import dataclass

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import matmul
from kernfold._subspace import leading_eigenvectors, principal_subspace
from kernfold._validation import Array
from kernfold.gp._linear import Linear
from kernfold.latent._kernels import NOISE_FLOOR, noise_term


@dataclass(eq=False)
class Projection:
    """A linear map from rows to latents."""

    matrix: Array

    def __call__(self, Y: Array) -> Array:
        return matmul(Y, self.matrix)


def probabilistic_pca(Y: Array, n_components: int) -> tuple[Projection, Kernel, float]:
    """The map to latents, the kernel and the log likelihood, for centred rows of unit variance."""
    n, d = Y.shape
    values, axes = principal_subspace(Y, min(n_components, n, d))
    lengths, kernel, per_column = _solve(values**2 / d, np.square(Y).sum() / d, n)
    return _padded(axes * (lengths / values), n_components), kernel, d * per_column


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
    return Projection(np.pad(matrix, [(0, 0), (0, n_components - matrix.shape[1])]))
