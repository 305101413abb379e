"""The collapsed variational bound of a Gaussian process with inducing points."""

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import check_scalar

from kernfold._blocks import is_dask, lazy_rows, lazy_sum, row_chunks, send_once
from kernfold._native import core
from kernfold._validation import Array
from kernfold.gp._inducing import DRAWS, NO_WEIGHTS, InducingKernel, require_sparse_memory
from kernfold.gp._likelihood import finite_columns, finite_vector

_OVERFLOW = (
    "The bound overflows. Raise the noise level, and check the scale of the data and inputs."
)


class VariationalBound:
    """A lower bound on log p(Y) for uncertain inputs and inducing points, and its gradients.

    This is the objective of the Bayesian GPLVM (Titsias and Lawrence, 2010): row n of Y has the
    input N(mean[n], diag(variance[n])), and the bound includes minus its KL divergence from
    N(0, I). A call takes about N M^2 Q operations and holds nothing larger than M x M or M x D
    beyond its arguments and results. Threads may share an object.

    Parameters
    ----------
    Y : array-like or Dask array of shape (n_samples, n_outputs)
        Used as given: centre it first if its mean is not zero.
    kernel : kernel object
        As for `ExactLikelihood`, with a WhiteKernel term for the noise. The bound is exact for any
        sum of RBF, Linear, DotProduct and constant terms, each times any constants.
    n_draws : int, default=16
        Other kernels are averaged over this many fixed draws from each row's input, or over twice
        the number of dimensions if that is more.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.gaussian_process.kernels import RBF, WhiteKernel
    >>> from kernfold.gp import VariationalBound
    >>> rng = np.random.default_rng(0)
    >>> kernel = 1.0 * RBF([1.0, 1.0]) + WhiteKernel(0.1)
    >>> bound = VariationalBound(rng.normal(size=(30, 5)), kernel)
    >>> mean, variance = rng.normal(size=(30, 2)), np.full((30, 2), 0.5)
    >>> value, d_mean, d_variance, d_inducing, d_theta = bound(
    ...     mean, variance, mean[:8], kernel.theta
    ... )
    >>> d_variance.shape, d_inducing.shape, d_theta.shape
    ((30, 2), (8, 2), (4,))
    """

    def __init__(self, Y: ArrayLike, kernel: Kernel, n_draws: int = DRAWS) -> None:
        check_scalar(n_draws, "n_draws", Integral, min_val=1, max_val=4096)
        self._Y = row_chunks(Y, "Y") if is_dask(Y) else finite_columns(Y, "Y")
        self._kernel = InducingKernel(kernel, int(n_draws))

    def __call__(
        self, mean: ArrayLike, variance: ArrayLike | None, inducing: ArrayLike, theta: ArrayLike
    ) -> tuple[float, Array, Array, Array, Array]:
        """Return the bound and its gradients by `mean`, `variance`, `inducing` and `theta`.

        `variance` must be positive, except that None or all zeros means known inputs. There is
        then no KL term, the result bounds log p(Y | mean), and `d_variance` is zero. If the
        inducing points are those inputs, it equals `ExactLikelihood`.

        If Y is a Dask array, `mean` and `variance` may be too, and their gradients are lazy.
        Raises `numpy.linalg.LinAlgError` where the bound overflows.
        """
        Z, theta = finite_columns(inducing, "inducing"), finite_vector(theta, "theta")
        require_sparse_memory(len(Z), self._Y.shape[1])
        evaluate = _on_cluster if is_dask(self._Y) else _here
        basis = partial(self._kernel.basis, Z, theta)
        value, d_mean, d_variance, gradient = evaluate(basis, self._Y, mean, variance)
        if not np.isfinite(gradient).all():
            raise np.linalg.LinAlgError(_OVERFLOW)
        return value, d_mean, d_variance, gradient[: Z.size].reshape(Z.shape), gradient[Z.size :]


def _here(make_basis: Any, Y: Array, mean: Any, variance: Any) -> tuple[Any, ...]:
    basis = make_basis()
    rows = _checked(Y, mean, variance if np.any(variance) else None, 0)
    value, posterior, gradient = _collapse(basis, basis.statistics(*rows, NO_WEIGHTS))
    d_mean, d_variance, (prior, own) = _backward(basis, rows, posterior)
    return value + prior, d_mean, d_variance, gradient + own


def _on_cluster(make_basis: Any, Y: Any, mean: Any, variance: Any) -> tuple[Any, ...]:
    import dask.array as da
    from dask import delayed

    def chunks(values: Any, name: str) -> Any:
        values = da.asarray(values)
        values = row_chunks(values[:, np.newaxis] if values.ndim == 1 else values, name)
        if len(values) != len(Y):
            raise ValueError(f"{name} must have one row for each row of Y.")
        return values.rechunk((Y.chunks[0], -1))

    # The last array numbers the rows, which decides their draws.
    arrays = [Y, chunks(mean, "mean"), da.arange(len(Y), chunks=Y.chunks[:1])[:, np.newaxis]]
    if bool(np.any(variance)):
        arrays.append(chunks(variance, "variance"))
    blocks = list(zip(*(array.to_delayed().ravel() for array in arrays), strict=True))

    def total(task: Any, *shared: Any) -> Any:
        once = [send_once(part) for part in (make_basis, *shared)]
        return lazy_sum([delayed(task)(*once, *block) for block in blocks]).compute()

    value, posterior, gradient = _collapse(make_basis(), total(_statistics_task))
    prior, own = total(_sums_task, posterior)
    q = arrays[1].shape[1]
    by_inputs = lazy_rows(_inputs_task, arrays, 2 * q, make_basis, posterior)
    return value + prior, by_inputs[:, :q], by_inputs[:, q:], gradient + own


def _rows_of(Y: Array, mean: Array, numbers: Array, variance: Any = None) -> tuple[Any, ...]:
    return _checked(finite_columns(Y, "Y"), mean, variance, int(numbers[0, 0]))


def _statistics_task(make_basis: Any, *chunks: Array) -> Any:
    return make_basis().statistics(*_rows_of(*chunks), NO_WEIGHTS)


def _sums_task(make_basis: Any, posterior: Any, *chunks: Array) -> Any:
    return _backward(make_basis(), _rows_of(*chunks), posterior)[2]


def _inputs_task(make_basis: Any, posterior: Any, *chunks: Array) -> Array:
    return np.hstack(_backward(make_basis(), _rows_of(*chunks), posterior)[:2])


def _checked(Y: Array, mean: Any, variance: Any, first: int) -> tuple[Array, Array, Array, int]:
    mean = finite_columns(mean, "mean")
    if variance is None:
        return Y, mean, mean[:, :0], first
    variance = finite_columns(variance, "variance")
    if variance.min() <= 0:
        raise ValueError("variance must be positive, or else zero everywhere for known inputs.")
    return Y, mean, variance, first


def _collapse(basis: Any, statistics: Any) -> tuple[float, Any, Array]:
    value, posterior, gradient = basis.collapse(statistics)
    if value is None:
        raise np.linalg.LinAlgError(_OVERFLOW)
    return value, posterior, gradient


def _backward(basis: Any, rows: tuple[Any, ...], posterior: Any) -> tuple[Any, ...]:
    """Gradients by the inputs, KL included; and the rows' -KL and share of the other gradients."""
    _, mean, variance, _ = rows
    d_mean, d_variance, gradient = basis.gradients(*rows, posterior)
    if variance.size == 0:
        return d_mean, np.zeros_like(d_mean), (0.0, gradient)
    prior, d_prior = core.GaussianDivergence().evaluate(np.hstack([mean, np.log(variance)]))
    by_mean, by_log_variance = np.hsplit(d_prior, 2)
    return d_mean + by_mean, d_variance + by_log_variance / variance, (prior, gradient)
