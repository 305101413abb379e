"""How much worse a fitted regressor will do on new data than on its training data."""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigvalsh
from sklearn.utils.validation import check_is_fitted

from kernfold._blas import serial_blas
from kernfold._validation import Array
from kernfold.gp._posterior import signal
from kernfold.gp._regressor import GPRegressor

_MAX_SPECTRUM = 2000


class GeneralizationGap(NamedTuple):
    """Errors are mean squared errors in the units of `y`, averaged over its columns."""

    training_error: float
    optimism: float
    """What fresh noise at the training inputs adds to `training_error`, on average."""
    leave_one_out_error: float
    """The error on each row when the others predict it: an estimate of that on new inputs."""
    waic_gap: float
    """What the log loss of a new output exceeds that of a training one by, in nats."""
    degrees_of_freedom: float
    """The effective number of parameters. Distrust `waic_gap` if it nears the number of rows."""
    sizes: Array
    learning_curve: Array
    """The expected error above the noise after training on each of `sizes` rows."""
    learning_curve_bound: Array
    """A lower bound on that error."""


def generalization_gap(
    model: GPRegressor, *, sizes: ArrayLike | None = None, X: ArrayLike | None = None
) -> GeneralizationGap:
    """Estimate a fitted regressor's error on new data, and how more rows would lower it.

    The estimates take the hyperparameters as given, so they are somewhat optimistic when those
    were learned from few rows. The learning curve is Sollich's approximation, and its bound is
    that of Opper and Vivarelli. Both assume that the kernel describes the data.

    Parameters
    ----------
    model : GPRegressor
        Fitted, with noise: a `WhiteKernel` term or `alpha`.
    sizes : array-like of int, default=None
        Training set sizes for the learning curve. None spans 1 to four times the model's.
    X : array-like of shape (n_samples, n_features), default=None
        Inputs from which to estimate the kernel's spectrum, of which up to 2,000 are used. None
        takes the training inputs. The curve is too low at sizes well beyond their number.

    Returns
    -------
    GeneralizationGap

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(0, 6, size=(50, 1))
    >>> model = GPRegressor().fit(X, np.sin(X[:, 0]) + rng.normal(0, 0.1, size=50))
    >>> gap = generalization_gap(model)
    >>> gap.leave_one_out_error > gap.training_error
    True
    """
    if not isinstance(model, GPRegressor):
        raise TypeError(f"model must be a GPRegressor; got {type(model).__name__}.")
    check_is_fitted(model, "X_train_")
    if model.inducing_points_ is not None:
        raise ValueError(
            "The estimates are for the exact model. Use model.leave_one_out() instead."
        )
    posterior, units = model._posterior, model._y_train_std**2
    kernel, inputs, n = posterior.kernel, posterior.inputs, len(posterior.inputs)
    sizes = np.unique(np.geomspace(1, 4 * n, 20).round()) if sizes is None else np.ravel(sizes)
    if not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise ValueError("sizes must be finite and not negative.")

    blocks = np.array_split(inputs, -(-n // 128))
    white = np.concatenate([kernel.diag(rows) - signal(kernel, rows).diagonal() for rows in blocks])
    noise = np.maximum(white, 0) + posterior.extra_noise
    if not (noise > 0).all():
        raise ValueError("The model has no noise. Fit it with a WhiteKernel term or with alpha.")

    held_out, held_out_variance = posterior.leave_one_out()
    leverage = 1 - noise / held_out_variance
    squares = (posterior.weights * noise[:, np.newaxis]) ** 2

    if X is not None:
        inputs = model._new_rows(X)
    if len(inputs) > _MAX_SPECTRUM:
        inputs = inputs[np.random.default_rng(0).permutation(len(inputs))[:_MAX_SPECTRUM]]
    K = signal(kernel, inputs)
    with serial_blas() if len(K) < 1000 else nullcontext():
        spectrum = np.maximum(eigvalsh(K, overwrite_a=True, driver="evd") / len(inputs), 0)
    curves = _learning_curve(spectrum, noise.mean(), sizes)
    return GeneralizationGap(
        float(np.mean(squares * units)),
        float(2 * np.mean(noise * leverage) * units.mean()),
        float(np.mean(held_out**2 * units)),
        float(np.mean(leverage * squares.mean(axis=1) / noise + leverage**2 / 2)),
        float(leverage.sum()),
        sizes,
        *(curve * units.mean() for curve in curves),
    )


def _learning_curve(spectrum: Array, noise: float, sizes: Array) -> tuple[Array, Array]:
    """For each size, the error that `remaining` leaves unchanged, and the bound: its value at 0."""
    strength = np.outer(sizes, spectrum)

    def remaining(error: Array) -> tuple[Array, Array]:
        level = (noise + error)[:, np.newaxis]
        kept = level / (level + strength)
        return kept @ spectrum, (kept * (1 - kept)) @ spectrum / level[:, 0]

    # The function is concave, so Newton's steps from the prior variance fall to the root.
    error = np.full(len(sizes), spectrum.sum())
    for _ in range(200):
        value, slope = remaining(error)
        step = (error - value) / np.maximum(1 - slope, 1e-12)
        error = error - step
        if (step <= 1e-7 * error).all():
            break
    return error, remaining(np.zeros_like(error))[0]
