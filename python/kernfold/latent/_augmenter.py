"""New rows for each class, from a GPLVM of that class."""

from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import validate_data

from kernfold._memory import require_memory
from kernfold._native import matmul
from kernfold._progress import NUMBERS_PER_BLOCK, progress
from kernfold._validation import Array, atomic_fit
from kernfold.latent._gplvm import GPLVM
from kernfold.latent._labelled import class_means, column_units, number_classes
from kernfold.latent._resampling import append_labels, append_rows, count_new_rows, number_labels
from kernfold.latent._rows import Indices, distinct_rows
from kernfold.latent._units import on_grid

_FEWEST_ROWS, _MOST_ROWS, _POOLED_ROWS = 4, 500, 256
_STEP, _OWN_NOISE, _POOLED_NOISE = 0.2, 0.5, 0.4


class GPLVMAugmenter(OneToOneFeatureMixin, BaseEstimator):
    """Add generated rows to classes, as an over-sampler of imbalanced-learn does.

    Each class that is to grow gets a `GPLVM`. A new row is decoded from a point near one of its
    latents, and gets some of the model's noise and some of the variation that all classes share.
    Values stay within each column's range in `X`, and columns of whole numbers stay whole.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable, default="auto"
        As in imbalanced-learn. "minority", "not minority", "not majority" (or "auto") and "all"
        name the classes to raise to the size of the largest. A float is the ratio that the smaller
        of two classes should reach. A dict gives classes' final sizes, and is the way to enlarge
        balanced data. A callable makes such a dict from `y`.
    n_components : int, default=2
        Latent dimensions of each model; fewer where a class has too few rows or columns.
    spread : float, default=1.0
        Scales how far new rows stray from the real ones.
    kernel, init, max_iter
        As for `GPLVM`, except that `init` must be a name and is "pca" by default.
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    sampling_strategy_ : dict
        The number of rows to add to each class that the strategy names.
    n_iter_ : int
        Of the longest fit in `fit_resample`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> X_more, y_more = GPLVMAugmenter(random_state=0).fit_resample(X, y)
    >>> np.bincount(y), np.bincount(y_more)
    (array([59, 71, 48]), array([71, 71, 71]))
    """

    def __init__(
        self,
        sampling_strategy: Any = "auto",
        *,
        n_components: int = 2,
        spread: float = 1.0,
        kernel: Any = None,
        init: str = "pca",
        max_iter: int = 1000,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.n_components = n_components
        self.spread = spread
        self.kernel = kernel
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose

    @atomic_fit
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Check the data and count the rows to add. Use `fit_resample` to get them."""
        self._plan(X, y)
        return self

    @atomic_fit
    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> tuple[Any, Any]:
        """`X` and `y` as they are, followed by the new rows class by class, in the same containers.

        Resample only training rows: a new row is close to a real one, so it must not be used to
        score a model that has seen that one, nor the reverse.
        """
        rows, labels, classes = self._plan(X, y)
        total = sum(self.sampling_strategy_.values())
        require_memory(
            6.0 * rows.size + total * (3.0 * rows.shape[1] + 6),
            f"Adding {total:,} rows",
            "Ask for fewer in sampling_strategy.",
        )
        counts = np.array([self.sampling_strategy_.get(name, 0) for name in classes])
        for c in np.flatnonzero(counts):
            _require_enough(rows[labels == c], classes[c])
        new = self._generate(rows, labels, counts) if total else rows[:0]
        examples = np.unique(labels, return_index=True)[1]
        return append_rows(X, new), append_labels(y, np.repeat(examples, counts))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _plan(self, X: ArrayLike, y: Any) -> tuple[Array, Indices, list[Any]]:
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.spread, "spread", Real, min_val=0, max_val=100)
        if np.isnan(self.spread) or not isinstance(self.init, str):
            raise ValueError("spread must be a number, and init the name of a method.")
        rows = validate_data(self, X, dtype=np.float64)
        classes, labels = number_classes(rows, y := number_labels(y))
        sizes = dict(zip(classes.tolist(), np.bincount(labels).tolist(), strict=True))
        self.sampling_strategy_ = count_new_rows(self.sampling_strategy, sizes, classes[labels])
        self.n_iter_ = 1
        return rows, labels, list(sizes)

    def _generate(self, X: Array, labels: Indices, counts: Indices) -> Array:
        rng, units = check_random_state(self.random_state), column_units(X)
        Y = units.to_model(X)
        residuals = (Y - class_means(Y, labels)[labels])[rng.permutation(len(Y))[:_POOLED_ROWS]]
        low, high, whole = X.min(axis=0), X.max(axis=0), (np.round(X) == X).all(axis=0)
        new, done = np.empty((counts.sum(), X.shape[1])), 0
        with progress(type(self).__name__, len(new), self.verbose) as report:
            for c in np.flatnonzero(counts):
                own = Y[labels == c]
                shapes = self.spread * _pooled_shapes(residuals, own)
                for part in self._draw(own, counts[c], rng):
                    part += matmul(rng.standard_normal((len(part), len(shapes))), shapes)
                    rows = np.clip(units.to_data(part), low, high)
                    rows[:, whole] = np.round(rows[:, whole])
                    new[done : done + len(rows)] = rows
                    report(done := done + len(rows), None)
        return new

    def _draw(self, Y: Array, count: int, rng: np.random.RandomState) -> Iterator[Array]:
        """Blocks of new rows, whose parents take turns. A large class is modelled in parts."""
        Y, turns = Y[rng.permutation(len(Y))], np.arange(len(Y))
        step = max(64, NUMBERS_PER_BLOCK // Y.shape[1])
        offspring = count // len(Y) + (turns < count % len(Y))
        for part in np.array_split(turns, -(-len(Y) // _MOST_ROWS)):
            if offspring[part].any():
                parents = np.arange(offspring[part].sum()) % len(part)
                blocks = np.split(parents, np.arange(step, len(parents), step))
                yield from map(self._decoder(Y[part], rng), blocks)

    def _decoder(self, Y: Array, rng: np.random.RandomState) -> Callable[[Indices], Array]:
        """Model the rows, and return what draws a new row near each of some parents."""
        room = min(len(distinct_rows(Y)[0]) - 2, int(np.count_nonzero(np.ptp(Y, axis=0))))
        if room < 1:  # A part of a class that is nearly all repeats.
            return lambda parents: Y[parents]
        q = min(self.n_components, room)
        model = GPLVM(
            q,
            kernel=self.kernel,
            init=self.init,
            max_iter=self.max_iter,
            tol=5e-4,
            random_state=rng,
        ).fit(Y)
        self.n_iter_ = max(self.n_iter_, model.n_iter_)
        step = self.spread * _STEP * model.embedding_.std(axis=0)

        def decode(parents: Indices) -> Array:
            latents = model.embedding_[parents] + step * rng.standard_normal((len(parents), q))
            mean, std = model.inverse_transform(latents, True)
            return mean + self.spread * _OWN_NOISE * std * rng.standard_normal(mean.shape)

        return decode


def _require_enough(rows: Array, name: Any) -> None:
    if (found := len(distinct_rows(rows)[0])) < _FEWEST_ROWS:
        raise ValueError(
            f"Class {name!r} is too small to model: it has {found} distinct row(s), and at least "
            f"{_FEWEST_ROWS} are needed. Leave it out of sampling_strategy, or repeat its rows "
            "instead."
        )


def _pooled_shapes(residuals: Array, own: Array) -> Array:
    """A root of the covariance of all rows about their class means, which few rows cannot show.

    It is cut down in the columns where this class is much tighter than the others.
    """
    pooled = np.sqrt(np.mean(residuals**2, axis=0)) + 1e-300
    sizes = _POOLED_NOISE * np.minimum(2 * own.std(axis=0), pooled) / pooled
    return np.linalg.qr(on_grid(residuals), "r") * sizes / np.sqrt(len(residuals))
