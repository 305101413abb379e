"""The calls of a fitted dynamical model: follow, mend and continue sequences."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state, check_scalar

from kernfold._memory import require_memory
from kernfold._progress import NUMBERS_PER_BLOCK
from kernfold._validation import Array, require_fitted
from kernfold.latent._dynamics import Dynamics, Tick
from kernfold.latent._rows import Indices
from kernfold.latent._sequences import (
    check_lengths,
    split_observed,
)
from kernfold.latent._weighted import WeightedModel

_DRAWS_FOR_STD, _DRAWS_AT_ONCE = 32, 256


class SequenceModel(WeightedModel):
    """A model whose rows are frames. Its `fit` sets the attributes named here."""

    verbose: bool

    lengths_: Indices
    _dynamics: Dynamics

    def transform(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Array:
        """The likeliest latent path of a new sequence, which may have NaNs, or of several.

        A training sequence gets its embedding.
        """
        sequences, follow = self._new_sequences(X, lengths)[1], self._dynamics.follow
        return np.vstack([paths[0] for paths in self._each("transform", follow, sequences)])

    def impute(self, X: ArrayLike, return_std: bool = False, lengths: Any = None) -> Any:
        """A copy of a sequence, or of several, with its NaNs filled from the dynamics.

        Whole frames and single channels may be missing. With `return_std`, also each entry's
        standard deviation, which is 0 where it was observed.
        """
        X, sequences = self._new_sequences(X, lengths)
        parts = self._each("impute", self._dynamics.mend, sequences)
        (mean, std), gaps = np.concatenate(parts, axis=1), np.isnan(X)
        filled = np.where(gaps, self._units.to_data(mean), X)
        return (filled, np.where(gaps, self._units.deviations(std), 0)) if return_std else filled

    def forecast(
        self,
        n_steps: int,
        return_std: bool = False,
        *,
        n_samples: int | None = None,
        history: ArrayLike | None = None,
        pull: float = 0.3,
        random_state: Any = None,
    ) -> Any:
        """Continue the last training sequence.

        Parameters
        ----------
        n_steps : int
        return_std : bool, default=False
            Also return each entry's standard deviation about the mean path, from 32 draws.
        n_samples : int, optional
            Return this many random continuations instead of the mean path.
        history : array-like of shape (n_frames, n_features), optional
            Continue this sequence instead. It may have NaNs.
        pull : float, default=0.3
            The share of the way to the nearest training path that each step is drawn. At 0 the
            process runs free, and usually drifts off a cycle within a few turns.
        random_state : int, RandomState or None, default=None
            None takes the model's.

        Returns
        -------
        ndarray of shape (n_steps, n_features) or (n_samples, n_steps, n_features)
        std : ndarray of shape (n_steps, n_features), if asked for
        """
        if n_samples is not None:
            check_scalar(n_samples, "n_samples", Integral, min_val=1)
        n_draws = max(n_samples or 0, _DRAWS_FOR_STD * return_std)
        self._check_forecast(n_steps, pull, n_samples or 0, n_draws)
        with self._bar("forecast", 1 + n_draws) as report:
            Y, path = self._past(history)
            frames_at = self._dynamics.continuer(Y, path)
            ((mean,),) = frames_at(self._dynamics.future(path, n_steps, pull), False)
            report(1, None)
            if not n_draws:
                return self._units.to_data(mean)
            rng = check_random_state(self.random_state if random_state is None else random_state)
            seeds = rng.randint(2**31 - 1, size=n_draws)
            draws, squares = np.empty((n_samples or 0, n_steps, self.n_features_in_)), 0.0
            step = int(np.clip(NUMBERS_PER_BLOCK // mean.size, 8, _DRAWS_AT_ONCE))
            for first in range(0, n_draws, step):
                futures = self._dynamics.future(path, n_steps, pull, seeds[first : first + step])
                means, variances = frames_at(futures, True)
                if return_std:
                    squares += ((means - mean) ** 2 + variances).sum(axis=0)
                if n := len(own := draws[first : first + step]):
                    noise = np.sqrt(variances[:n]) * self._dynamics.scatter(means[:n].shape, rng)
                    rows = self._units.to_data((means[:n] + noise).reshape(n * n_steps, -1))
                    own[:] = rows.reshape(own.shape)
                report(1 + first + len(futures), None)
        result = self._units.to_data(mean) if n_samples is None else draws
        return (
            (result, self._units.deviations(np.sqrt(squares / n_draws))) if return_std else result
        )

    def forecast_latent(
        self, n_steps: int, *, history: ArrayLike | None = None, pull: float = 0.3
    ) -> Array:
        """The latent path (n_steps, n_components) of the mean `forecast`."""
        self._check_forecast(n_steps, pull)
        with self._bar("forecast_latent", 1) as report:
            (future,) = self._dynamics.future(self._past(history)[1], n_steps, pull)
            report(1, None)
        return future

    def _new_sequences(self, X: ArrayLike, lengths: Any) -> tuple[Array, list[Array]]:
        X, Y = self._new_rows(X)
        if lengths is None and np.array_equal(Y, self._dynamics.rows, equal_nan=True):
            lengths = self.lengths_
        return X, split_observed(Y, check_lengths(lengths, len(Y)))

    def _each(self, call: str, task: Callable[[Array, Tick], Any], sequences: list[Array]) -> Any:
        """The task's results for the sequences, under one bar of frames."""
        results, done = [], 0
        with self._bar(call, sum(map(len, sequences))) as report:

            def tick(share: float) -> None:
                report(done + int(share * len(Y)), None)

            for Y in sequences:
                results.append(task(Y, tick if self.verbose else None))
                report(done := done + len(Y), None)
        return results

    def _check_forecast(
        self, n_steps: int, pull: float, n_samples: int = 0, n_draws: int = 0
    ) -> None:
        require_fitted(self, "_dynamics")
        if not (type(n_steps) is int and n_steps > 0):
            check_scalar(n_steps, "n_steps", Integral, min_val=1)
        if not (isinstance(pull, Real) and 0 <= pull <= 1):
            raise ValueError(f"pull must be a number from 0 to 1; got {pull!r}.")
        paths = 4 + n_samples + 6 * min(n_draws, 8)
        require_memory(
            float(paths) * n_steps * (self.n_features_in_ + self.n_components),
            f"A forecast of {n_steps:,} steps",
            "Ask for fewer steps or samples.",
        )

    def _past(self, history: Any) -> tuple[Array, Array]:
        """The sequence to continue, and its path."""
        if history is None:
            return self._dynamics.last
        Y = self._new_sequences(history, None)[1][-1]
        return Y, self._dynamics.follow(Y)[0]
