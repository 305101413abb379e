"""From a row, with no label, to its class and its latent. All in the model's units."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

from kernfold._blas import serial_blas
from kernfold._native import matmul
from kernfold._subspace import principal_subspace
from kernfold._validation import Array
from kernfold.gp._posterior import Posterior
from kernfold.latent._mixture import LocalMixture
from kernfold.latent._rows import Indices
from kernfold.latent._tuning import tuned_density

_REGRESSION_AXES, _DENSITY_AXES = 128, 30
_WIDTHS, _RIDGES = (0.5, 1.5, 4.0), (1e-4, 3e-3, 0.1, 1.0)
_FEWEST_FOR_DENSITY, _FOLDS, _COMPONENTS = 4, 5, 8
_USUAL_WEIGHTS = np.array([4.0, 0.5, 0.5])  # Of the regression, the density and the frequency.
_SHARPNESS = 3.0


@dataclass(eq=False)
class RowRegression:
    """A Gaussian process on the rows' leading principal components: a kernel back constraint."""

    axes: Array
    posterior: Posterior

    @classmethod
    def tuned(cls, Y: Array, shares: Array) -> tuple[Self, float]:
        """The one that best predicts each row's class `shares` from the others, and its error."""
        axes = principal_subspace(Y, min(_REGRESSION_AXES, *Y.shape))[1]
        inputs, outputs = matmul(Y, axes), shares - shares.mean(axis=0)
        distance = np.sqrt(2 * inputs.var(axis=0).sum())
        trials: dict[tuple[float, float], tuple[Any, Posterior]] = {}

        def error(width: float, ridge: float) -> float:
            if (width, ridge) not in trials:
                kernel = Matern(width * distance, "fixed", nu=1.5) + WhiteKernel(ridge, "fixed")
                residuals = Posterior(kernel, inputs, outputs).leave_one_out()[0]
                trials[width, ridge] = np.mean(residuals**2), Posterior(kernel, inputs, outputs)
            return trials[width, ridge][0]

        ridge = min(_RIDGES, key=lambda ridge: error(_WIDTHS[1], ridge))
        width = min(_WIDTHS, key=lambda width: error(width, ridge))
        least, posterior = trials[width, min(_RIDGES, key=lambda ridge: error(width, ridge))]
        return cls(axes, posterior), least

    def refitted(self, Y: Array, outputs: Array) -> Self:
        posterior = Posterior(self.posterior.kernel, matmul(Y, self.axes), outputs)
        return replace(self, posterior=posterior)

    def held_out(self) -> Array:
        """Each training row's outputs, as predicted from the other rows."""
        return self.posterior.outputs - self.posterior.leave_one_out()[0]


class ClassDensity(LocalMixture):
    """A mixture that can be stored, and that asks only its nearest components.

    Most rows are far from most classes, and there every component would add a little.
    """

    def log_density(self, Y: Array, left_out: Indices | None = None) -> Array:
        return self._condition(Y, left_out, _COMPONENTS)[0]


@dataclass(eq=False)
class ClassEncoder:
    """Weighs three witnesses to a row's class, by how well they did on rows held out.

    They are a regression from the rows, each class's density and each class's frequency. The same
    regression gives the row's offset from the centre of its class.
    """

    regression: RowRegression  # To the class shares, less their mean, and then the offsets.
    densities: list[LocalMixture]  # On the first inputs of the regression. Empty for tiny classes.
    log_frequencies: Array
    centres: Array
    weights: Array

    @classmethod
    def of(
        cls, regression: RowRegression, Y: Array, shares: Array, latents: Array, sizes: Array
    ) -> Self:
        """Y (n, d) is distinct rows, with their `shares` (n, c); the classes had these `sizes`."""
        centres = class_centres(latents, shares)
        outputs = np.c_[shares - shares.mean(axis=0), latents - matmul(shares, centres)]
        regression = regression.refitted(Y, outputs)
        inputs = regression.posterior.inputs[:, : min(_DENSITY_AXES, (len(Y) + 1) // 2)].copy()
        members = [np.flatnonzero(column) for column in shares.T]
        densities, held_out = [], np.zeros(shares.shape)
        if min(map(len, members)) >= _FEWEST_FOR_DENSITY:
            for own, column in zip(members, held_out.T, strict=True):
                rows = inputs[own]
                start = ClassDensity.around(latents[own], rows, np.ones(len(own)))
                densities.append(mixture := tuned_density(start, rows))
                column[:] = mixture.log_density(inputs)
                for fold in np.array_split(np.arange(len(own)), min(_FOLDS, len(own))):
                    column[own[fold]] = mixture.but(unpooled=fold).log_density(rows[fold], fold)
        log_frequencies = np.log(sizes / sizes.sum())
        evidence = _stack(regression.held_out()[:, : len(sizes)], held_out, log_frequencies)
        return cls(regression, densities, log_frequencies, centres, _weigh(evidence, shares))

    def __call__(self, Y: Array) -> tuple[Array, Array]:
        """Each class's log probability, up to a constant for each row, and the latents.

        Those are sharpened towards the likeliest class, since the mean of two classes' centres may
        lie in a third. Only a row that is nearly a toss-up lands between classes.
        """
        inputs, c = matmul(Y, self.regression.axes), len(self.centres)
        outputs, densities = self.regression.posterior.predict(inputs)[0], np.zeros((len(Y), c))
        for column, density in zip(densities.T, self.densities, strict=False):
            column[:] = density.log_density(inputs[:, : density.rows.shape[1]].copy())
        scores = (_stack(outputs[:, :c], densities, self.log_frequencies) * self.weights).sum(
            axis=2
        )
        return scores, matmul(softmax(_SHARPNESS * scores, axis=1), self.centres) + outputs[:, c:]


def class_centres(latents: Array, shares: Array) -> Array:
    return matmul(shares.T, latents) / shares.sum(axis=0)[:, np.newaxis]


def _stack(*witnesses: Array) -> Array:
    return np.stack(np.broadcast_arrays(*witnesses), axis=2)


def _weigh(evidence: Array, shares: Array) -> Array:
    """The likeliest weights of `evidence` (n, c, 3), under a loose prior around the usual ones.

    Holding a row out weakens its own class, and removes a class of one row. So such rows have no
    say, and the regression always keeps some weight.
    """
    accompanied = (np.count_nonzero(shares, axis=0) > 1)[shares.argmax(axis=1)]
    evidence, shares = evidence[accompanied], shares[accompanied]
    scaled = (evidence - evidence.max(axis=1, keepdims=True)) * _USUAL_WEIGHTS

    def loss(factors: Array) -> tuple[float, Any]:
        log_p = log_softmax((scaled * factors).sum(axis=2), axis=1)
        slope = np.einsum("ij,ijk->k", np.exp(log_p) - shares, scaled)
        return np.square(factors - 1).sum() / 2 - (shares * log_p).sum(), slope + factors - 1

    bounds = [(0.25, None), (0, None), (0, None)]
    with serial_blas():
        return _USUAL_WEIGHTS * minimize(loss, np.ones(3), jac=True, bounds=bounds).x
