"""How much worse a fitted regressor will do on new data than on its training data."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kernfold._native import core
from kernfold._validation import Array, require_fitted
from kernfold.gp._posterior import signal
from kernfold.gp._regressor import GPRegressor

_MAX_SPECTRUM = 2000
_STEPS = np.linspace(0, 1, 20)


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
    require_fitted(model, "X_train_")
    if model.inducing_points_ is not None:
        raise ValueError(
            "The estimates are for the exact model. Use model.leave_one_out() instead."
        )
    posterior, units = model._posterior, model._y_train_std**2
    kernel, inputs, n = posterior.kernel, posterior.inputs, len(posterior.inputs)
    sizes = np.unique(np.rint((4.0 * n) ** _STEPS)) if sizes is None else np.ravel(sizes)
    if not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise ValueError("sizes must be finite and not negative.")

    typical = inputs if X is None else model._new_rows(X)
    if len(typical) > _MAX_SPECTRUM:
        typical = typical[np.random.default_rng(0).permutation(len(typical))[:_MAX_SPECTRUM]]
    K = np.asfortranarray(signal(kernel, typical), np.float64)
    blocks = (signal(kernel, inputs[first : first + 128]) for first in range(0, n, 128))
    diagonals = [block.diagonal().copy() for block in ([K] if typical is inputs else blocks)]
    white = kernel.diag(inputs) - np.concatenate(diagonals)
    noise = np.maximum(white, 0) + posterior.extra_noise
    if not (noise > 0).all():
        raise ValueError("The model has no noise. Fit it with a WhiteKernel term or with alpha.")

    held_out, held_out_variance = posterior.leave_one_out()
    leverage = 1 - noise / held_out_variance
    squares = (posterior.weights * noise[:, np.newaxis]) ** 2

    curves = core.learning_curve(K, float(noise.sum()) / n, sizes)
    unit, each = units.sum() / len(units), 1 / held_out.size
    return GeneralizationGap(
        float(each * (squares * units).sum()),
        float(2 * unit * (noise * leverage).sum() / n),
        float(each * (held_out**2 * units).sum()),
        float(each * (leverage / noise * squares.T).sum() + (leverage**2).sum() / (2 * n)),
        float(leverage.sum()),
        sizes,
        *(curve * unit for curve in curves),
    )
