"""The exact log likelihood of a Gaussian process, with its gradients."""

from threading import Lock

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Kernel

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._validation import Array
from kernfold.gp._covariance import translate


def require_exact_memory(
    n_rows: int, n_columns: int, advice: str = "Fit a sample of the rows."
) -> None:
    """Refuse an exact model whose workspace cannot fit: two triangles, and the outputs thrice."""
    require_memory(
        n_rows * (n_rows + 3 * n_columns),
        f"An exact Gaussian process on {n_rows:,} rows",
        advice,
    )


def finite_columns(values: ArrayLike, name: str) -> Array:
    # scikit-learn's check_array would take as long as the likelihood of a hundred rows.
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(f"{name} is complex; only real data are supported.")
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"{name} must be a matrix that is not empty; got shape {array.shape}.")
    array = np.ascontiguousarray(array, dtype=np.float64).reshape(len(array), -1)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return array


def finite_vector(values: ArrayLike, name: str) -> Array:
    array = np.ascontiguousarray(values, dtype=np.float64)
    if array.ndim != 1:
        raise ValueError(f"{name} must be a vector, like kernel.theta; got shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return array


class ExactLikelihood:
    """log p(Y | X) with each column of Y drawn from N(0, k(X, X)), and its gradients.

    Use it to build a model of your own. A call takes about N^3 operations, in a workspace of
    about one N x N matrix that is kept between calls. Threads that share an object take turns.

    Parameters
    ----------
    Y : array-like of shape (n_samples, n_outputs) or (n_samples,)
        Used as given: centre it first if its mean is not zero.
    kernel : kernel object
        Any sum, product or power of scikit-learn's RBF, Matern, RationalQuadratic, ExpSineSquared,
        DotProduct, ConstantKernel and WhiteKernel, and of `Linear`. Noise is the WhiteKernel term.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.gaussian_process.kernels import RBF, WhiteKernel
    >>> from kernfold.gp import ExactLikelihood
    >>> rng = np.random.default_rng(0)
    >>> kernel = 1.0 * RBF([1.0, 1.0]) + WhiteKernel(0.1)
    >>> likelihood = ExactLikelihood(rng.normal(size=(30, 5)), kernel)
    >>> value, d_X, d_theta = likelihood(rng.normal(size=(30, 2)), kernel.theta)
    >>> d_X.shape, d_theta.shape
    ((30, 2), (4,))
    """

    def __init__(self, Y: ArrayLike, kernel: Kernel) -> None:
        Y = finite_columns(Y, "Y")
        require_exact_memory(*Y.shape)
        self._core = core.ExactLikelihood(Y, translate(kernel))
        self._lock = Lock()

    def __call__(self, X: ArrayLike, theta: ArrayLike) -> tuple[float, Array, Array]:
        """Return the log likelihood and its gradients by `X` and by `theta`.

        `theta` holds the logarithms of the hyperparameters that are not fixed, as `kernel.theta`
        does. Raises `numpy.linalg.LinAlgError` if the covariance is not positive definite.
        """
        X = finite_columns(X, "X")
        theta = finite_vector(theta, "theta")
        with self._lock:
            value, d_X, d_theta = self._core.evaluate(X, theta, True, True)
        if value is None:
            raise np.linalg.LinAlgError(
                "The covariance matrix is not positive definite, or the likelihood overflows. "
                "Add a WhiteKernel term or raise its noise level, and check the data's scale."
            )
        return value, d_X, d_theta
