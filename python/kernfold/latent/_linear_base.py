"""What the supervised linear classifier and regressor share: all but their likelihood."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import validate_data

from kernfold._memory import require_memory
from kernfold._native import matmul
from kernfold._subspace import leading_eigenvectors
from kernfold._validation import Array
from kernfold.gp._hyperparameters import with_theta
from kernfold.latent._projection_search import Found, ProjectionSearch
from kernfold.latent._row_model import RowModel
from kernfold.latent._rows import Indices
from kernfold.latent._starts import check_init


class LinearLatentModel(RowModel):
    """A Gaussian process on a linear projection of the rows, learned by its evidence."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        alpha: float | str = "auto",
        kernel: Kernel | None = None,
        init: str | ArrayLike = "auto",
        max_iter: int = 500,
        tol: float = 3e-4,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.kernel = kernel
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    def transform(self, X: ArrayLike) -> Array:
        """The projected rows, `(X - mean_) @ components_.T`."""
        return self._map_latents("transform", X)

    def _map_latents(
        self, call: str, X: ArrayLike, task: Callable[[Array], Any] | None = None
    ) -> Any:
        self._require_fitted()
        return self._map_projected(call, X, self._weights, task)

    def _check_training_rows(self, X: ArrayLike) -> Array:
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=0)
        check_scalar(self.tol, "tol", Real, min_val=0)
        check_random_state(self.random_state)
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        if self.n_components > rows.shape[1]:
            raise ValueError(
                f"n_components={self.n_components} is too many for n_features={rows.shape[1]}."
            )
        require_memory(
            8.0 * rows.size + 6.0 * min(rows.shape) ** 2,
            f"A fit of {len(rows):,} rows and {rows.shape[1]:,} columns",
            "Fit a sample of the rows, or fewer columns.",
        )
        return rows

    def _search(self, kernel: Kernel, order: Indices) -> ProjectionSearch:
        """For the training rows in this order."""
        init = check_init(self.init, len(order), self.n_components)
        return ProjectionSearch(
            self.n_components,
            kernel,
            init if isinstance(init, str) else init[order],
            self.max_iter,
            self.tol,
            self.random_state,
            type(self).__name__,
        )

    def _keep(self, Y: Array, search: ProjectionSearch, found: Found) -> None:
        W, theta, _, self.n_iter_ = found
        self.kernel_ = with_theta(search.kernel, theta)
        if self.kernel is None:  # It is the same in all directions, so the axes are ours to choose.
            Z = matmul(Y, W)
            W = matmul(W, leading_eigenvectors(matmul(Z.T, Z), self.n_components)[1])
            W *= np.where(W[np.abs(W).argmax(axis=0), np.arange(self.n_components)] < 0, -1, 1)
        kept = self._units.scale > 0
        self.components_ = np.zeros((self.n_components, len(kept)))
        self.components_[:, kept] = W.T / self._units.scale[kept]
        self.mean_, self._weights, self.embedding_ = self._units.mean, W, matmul(Y, W)
