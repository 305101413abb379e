"""The Gaussian process dynamical model."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, Matern, WhiteKernel
from sklearn.utils import check_random_state, check_scalar

from kernfold._native import core
from kernfold._progress import progress
from kernfold._validation import Array, atomic_fit
from kernfold.gp._covariance import translate
from kernfold.gp._hyperparameters import count_theta, theta_of, with_theta
from kernfold.latent._decoder import exact_decoder
from kernfold.latent._descent import Box, descend
from kernfold.latent._dynamics import Dynamics, balance, transitions
from kernfold.latent._kernels import check_kernel
from kernfold.latent._rows import Indices
from kernfold.latent._sequence_model import SequenceModel
from kernfold.latent._sequences import (
    check_lengths,
    correlation_time,
    frame_times,
    split_observed,
    starting_path,
)
from kernfold.latent._starts import check_init

_LEARNING = ("balanced", "map", "fixed", "two-stage")
_EM_ROUNDS = 10


class GPDM(SequenceModel):
    """Model sequences by a latent path with learned dynamics (Wang, Fleet and Hertzmann, 2008).

    One Gaussian process maps each latent to a frame, and another to the next latent. Use it to
    continue a few examples of a smooth, repeating process, or to fill their gaps. Rows are evenly
    spaced frames, in which NaN marks a lost value. Each column gets a weight, as in `ScaledGPLVM`.
    `sample` and `score_samples` treat frames one at a time; `forecast` draws sequences.

    Parameters
    ----------
    n_components : int, default=3
        A cycle needs two latent dimensions, and a third tells styles apart. It may exceed the
        number of columns.
    order : {1, 2}, default=1
        How many earlier latents the dynamics see.
    learning : {"balanced", "map", "fixed", "two-stage"}, default="balanced"
        "map" finds the most probable latents and hyperparameters; the many columns then outvote
        the dynamics, and paths are ragged. "balanced" gives the dynamics more weight. "fixed" is
        "map" with `dynamics_kernel` as given. "two-stage" first fits the hyperparameters with the
        latents integrated out by sampling, which takes many times longer.
    kernel : kernel object or None, default=None
        Of the frames over the latents, which have about unit variance. None is a Matern 3/2.
    dynamics_kernel : kernel object or None, default=None
        Of the step to the next latent. None is an RBF. Both get a `WhiteKernel` if they have none.
    init : {"auto", "pca", "isomap", "tsne", "random"} or array-like, default="auto"
        The starting latents, from the frames' values and velocities. "auto" is "pca".
    max_iter : int, default=1000
    tol : float, default=2e-5
        The fit stops when ten iterations raise the objective by less than this each, per entry.
    random_state : int, RandomState or None, default=None
        For `init="random"`, two-stage learning and drawing. Other fits are deterministic.
    verbose : bool, default=False
        Show a bar for `fit` and for each later call.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_frames, n_components)
        Lost frames have latents too.
    lengths_ : ndarray of shape (n_sequences,)
    kernel_, dynamics_kernel_ : kernel objects
        The first is the covariance of `(X - mean_) * feature_scales_`, apart from the drift.
    drift_variance_ : float
        Of noise that lingers, in those units. It takes up what differs from cycle to cycle.
    correlation_time_ : int
        The frames over which the data change, and for which the drift lingers.
    feature_scales_, mean_ : ndarray of shape (n_features,)
    n_iter_ : int

    Examples
    --------
    >>> import numpy as np
    >>> t = np.arange(110) / 4
    >>> X = np.c_[np.sin(t), np.cos(t), np.sin(2 * t)]
    >>> future = GPDM().fit(X[:80]).forecast(30)
    >>> bool(np.abs(future - X[80:]).max() < 0.1)
    True
    """

    def __init__(
        self,
        n_components: int = 3,
        *,
        order: int = 1,
        learning: str = "balanced",
        kernel: Kernel | None = None,
        dynamics_kernel: Kernel | None = None,
        init: str | ArrayLike = "auto",
        max_iter: int = 1000,
        tol: float = 2e-5,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.order = order
        self.learning = learning
        self.kernel = kernel
        self.dynamics_kernel = dynamics_kernel
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    @atomic_fit
    def fit(self, X: ArrayLike, y: Any = None, lengths: ArrayLike | None = None) -> Self:
        """Learn from sequences stacked in the rows of `X`, with these `lengths`; by default one.

        `fit(X, lengths)` works too. A `y` with one entry for each row is ignored.
        """
        X = self._check_training_rows(X)
        if lengths is None and y is not None and np.asarray(y).shape[:1] != X.shape[:1]:
            lengths = y
        self.lengths_ = self._check_sequences(lengths, len(X))
        n, q = len(X), self.n_components
        init = check_init(self.init, n, q)
        rows = self._standardise(X, matrices=4)
        split_observed(rows, self.lengths_)
        self.correlation_time_ = pace = correlation_time(rows, self.lengths_)
        kernel = self._check_kernel(Matern(2.0, (1.0, 100.0), nu=1.5))
        dynamics_kernel = self._check_dynamics_kernel(pace)
        likelihood = self._likelihood(rows, kernel)
        core.add_drift(likelihood, frame_times(self.lengths_, pace))

        path = starting_path(rows, self.lengths_, pace, q, init, self.random_state)
        solution = self._learn(likelihood, kernel, dynamics_kernel, path, rows)
        self._absorb_weights(likelihood)
        latents, theta, drift, own = np.split(solution, np.cumsum([n * q, count_theta(kernel), 1]))
        self.embedding_, self.drift_variance_ = latents.reshape(n, q), float(np.exp(drift[0]))
        self.kernel_ = with_theta(kernel, theta)
        self.dynamics_kernel_ = with_theta(dynamics_kernel, own)

        Y = self._units.to_model(X)
        seen = ~np.isnan(Y).all(axis=1)
        noisier = self.kernel_ + WhiteKernel(self.drift_variance_)
        self._decoder = exact_decoder(noisier, self.embedding_[seen], Y[seen], np.ones(seen.sum()))
        self._dynamics = Dynamics(
            self._decoder,
            self.dynamics_kernel_,
            self.embedding_,
            Y,
            self.lengths_,
            self.order,
            pace,
            self.drift_variance_,
        )
        return self

    def _check_sequences(self, lengths: Any, n: int) -> Indices:
        check_scalar(self.order, "order", Integral, min_val=1, max_val=2)
        if not (isinstance(self.learning, str) and self.learning in _LEARNING):
            raise ValueError(f"learning must be one of {_LEARNING}; got {self.learning!r}.")
        lengths = check_lengths(lengths, n)
        if lengths.max() <= self.order or n <= self.n_components:
            raise ValueError(
                f"order={self.order} needs a sequence of more frames than that, and n_components="
                f"{self.n_components} more frames in all; got lengths {lengths} (n_samples={n})."
            )
        return lengths

    def _check_dynamics_kernel(self, pace: int) -> Kernel:
        """Latents have unit variance, so a step's is about 1 / pace^2.

        Free latents can follow any dynamics exactly, so it is the noise's floor that says how
        closely they should.
        """
        step = 1 / pace**2
        noise = WhiteKernel(step * (0.025 if self.learning == "fixed" else 0.5), (0.025 * step, 10))
        default = ConstantKernel(2.5 * step, (1e-3 * step, 100.0)) * RBF(2.0, (1.0, 100.0))
        kernel = default if self.dynamics_kernel is None else self.dynamics_kernel
        return check_kernel(kernel, self.order * self.n_components, noise)

    def _learn(
        self, likelihood: Any, kernel: Kernel, own: Kernel, path: Array, rows: Array
    ) -> Array:
        """Set `n_iter_`, and return the latents and all log hyperparameters in one vector."""
        (n, q), size = path.shape, np.count_nonzero(~np.isnan(rows))
        steps = transitions(self.lengths_, q, self.order, self.correlation_time_)
        balanced = balance(rows.shape[1], q)
        weight = balanced if self.learning == "balanced" else 1.0
        stiffness = 8 * weight / balanced
        prior = core.DynamicsPrior(steps, translate(own), weight)
        objective = core.LatentObjective(likelihood, prior, core.FreeLatents(n, q))
        drift = Box(np.log([0.1]), np.log([1e-6]), np.log([10.0]), np.ones(1))
        last = _held(theta_of(own)) if self.learning == "fixed" else Box.of_kernel(own, n)
        theta = Box.of_kernel(kernel, n).then(drift).then(last)
        # The smoother lengthens the latents' steps, and these must keep up.
        theta = theta._replace(units=(1 + 3 * stiffness / 16) * theta.units)

        def run(start: Box, verbose: bool = False) -> Any:
            return descend(
                objective,
                [start],
                tolerance=self.tol * (size + weight * n * q),
                max_iter=self.max_iter,
                label=type(self).__name__,
                verbose=verbose,
                preconditioner=lambda: core.PathSmoother(self.lengths_, q, 1.0, 200.0, stiffness),
            )

        if self.learning != "two-stage":
            fit = run(Box.free(path).then(theta), self.verbose)
        else:
            with progress(type(self).__name__, _EM_ROUNDS + 2, self.verbose) as report:
                fit = run(Box.free(path).then(theta))
                report(1, fit.loss)
                seed = check_random_state(self.random_state).randint(2**31 - 1)
                em = core.MonteCarloEm(objective, fit.solution, theta.lower, theta.upper, seed)
                for done in range(_EM_ROUNDS):
                    report(done + 2, em.run_round(5 if done else 30, 10, 5))
                fit = run(Box.free(fit.solution[: n * q]).then(_held(em.theta)))
                report(_EM_ROUNDS + 2, fit.loss)
        self.n_iter_ = fit.n_iter
        objective.evaluate(fit.solution)
        return fit.solution


def _held(values: Array) -> Box:
    return Box(values, values, values, np.ones(len(values)))
