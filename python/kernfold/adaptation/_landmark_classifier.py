"""Adapt through auxiliary tasks that landmarks make easier than the real one."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kernfold._native import core
from kernfold._progress import Report, split
from kernfold._subspace import Indices, Rows
from kernfold._validation import Array
from kernfold.adaptation._classifier import AdaptiveClassifier, training_weights
from kernfold.adaptation._dimension import leading_axes, principal_subspaces
from kernfold.adaptation._domains import Domains
from kernfold.adaptation._inputs import check_count, check_positive
from kernfold.adaptation._landmarks import check_scales, count_blocks, find_landmarks
from kernfold.adaptation._mixture import KernelMixture
from kernfold.adaptation._ridge import softness, spread_rows
from kernfold.adaptation._shares import ChangedShares, allow_for_shares
from kernfold.adaptation._views import CommonScaler, best_scaling

_MIN_AUTO_COMPONENTS = 24
_VALIDATION_ROWS = 2000


class LandmarkClassifier(AdaptiveClassifier):
    """Classify a new domain through landmarks (Gong, Grauman and Sha, 2013).

    At each scale, `select_landmarks` finds the source rows that resemble the target. Moving them to
    the target gives an easier pair of domains, with a geodesic flow kernel of its own. Support
    vector machines trained on the landmarks then learn how to weight those kernels. The other
    source rows choose their cost C.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        Dimension of each subspace. "auto" takes the first at which `subspace_disagreement` reaches
        0.99, but at least 24 and at least the number of classes, as the ranks allow.
    kernel : {"rbf", "linear"}, default="rbf"
        The kernel on each task's features. The paper's is "linear". A Gaussian kernel on rows of
        equal length is more accurate.
    scales, block_size
        As in `select_landmarks`.
    max_landmarks : int, default=2500
        Time and memory are quadratic in the training rows, so of more landmarks than this, a sample
        of each class is used. The same limit holds for known target labels.
    C : float or "auto", default="auto"
        The cost of a margin error. "auto" tries 2**4, 2**6, ..., 2**14; they are large because each
        kernel is divided by its trace.
    standardize : bool, default=True
        Whether to standardise each domain by its own statistics first. Data that behave like counts
        then also get square roots, and changed class shares are allowed for, as in
        `AlignmentClassifier`.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    selection_ : Landmarks or None
        The weights and discrepancies at every scale; None if there was no target.
    usable_ : ndarray of bool, of shape (n_scales,)
        The scales that give an auxiliary task: those that select at most two thirds of the source
        and leave it a rank of n_components_. If none does, the model is trained on the whole source
        with its plain geodesic flow kernel.
    landmarks_ : ndarray of int
        The landmarks of any usable scale, as row numbers of `X`.
    kernel_weights_ : ndarray of shape (n_scales,)
        They sum to one over the usable scales, and are 0 at the others.
    mmd_before_, mmd_after_ : ndarray of shape (n_scales,)
        The discrepancy between the domains before and after each scale's landmarks move.
    C_ : float
    n_components_ : int
    scaler_ : DomainScaler or None

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> X_new = np.sqrt(X[1::2])  # Other wines, on an instrument with another response.
    >>> LandmarkClassifier().fit(X[::2], y[::2], X_target=X_new).score(X_new, y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        kernel: str = "rbf",
        scales: ArrayLike | None = None,
        block_size: int | str = "auto",
        max_landmarks: int = 2500,
        C: float | str = "auto",
        standardize: bool = True,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.scales = scales
        self.block_size = block_size
        self.max_landmarks = max_landmarks
        self.C = C
        self.standardize = standardize
        self.verbose = verbose

    def _fit(self, domains: Domains, labels: Indices, report: Report) -> None:
        scales, cost = check_scales(self.scales), check_positive(self.C, "C", "auto")
        n_blocks = count_blocks(self.block_size, len(domains.source), len(scales))
        check_count(self.max_landmarks, "max_landmarks")
        if not isinstance(self.kernel, str) or self.kernel not in ("rbf", "linear"):
            raise ValueError(f'kernel must be "rbf" or "linear", but is {self.kernel!r}.')
        mapping, correcting, selecting, moving, training = split(report, 8, 1, 40, 20, 30)
        change = None
        rows, bases = self._subspaces(domains, change, mapping)
        if self.scaler_ is not None:
            plain = (
                rows
                if self._view is self.scaler_
                else self.scaler_._apply(domains.rows, domains.names)
            )
            change = allow_for_shares(self.scaler_, plain, domains, labels, bases[0])
            del plain
            if change:
                rows, bases = self._subspaces(domains, change, correcting)
        self.n_components_ = bases[0].shape[1]
        factor = core.PrincipalPairs(*bases, True).factor()
        Z = rows.times(factor)
        selected = self._select(Z, domains, labels, scales, n_blocks, selecting)

        factors = _auxiliary_factors(rows, domains, selected, self.n_components_, moving)
        self.usable_ = np.isin(np.arange(len(scales)), list(factors))
        self.landmarks_ = domains.source[selected[self.usable_].any(axis=0)]
        self._factors = np.asfortranarray(np.hstack([*factors.values()] or [factor]))

        train, held = self._split_rows(Z, domains, labels)
        self._mixture = KernelMixture(
            len(factors) or 1, self.kernel == "linear", softness(self.n_features_in_), cost
        ).fit(
            rows.take(train).times(self._factors),
            labels[train],
            training_weights(domains)[train],
            rows.take(held).times(self._factors),
            labels[held],
            training,
        )
        if change:
            self._mixture.coef_[0, -1] += change.biases
        self.C_, self.kernel_weights_ = self._mixture.cost_, np.zeros(len(scales))
        self.kernel_weights_[self.usable_] = self._mixture.kernel_weights_[: len(factors)]

    def _subspaces(
        self, domains: Domains, change: ChangedShares | None, report: Report
    ) -> tuple[Rows, tuple[Array, Array]]:
        """Choose the scaling. Return the scaled rows, and the source's and the target's bases."""
        plain = self.scaler_ or CommonScaler.learn(domains)
        self._view, rows = best_scaling(domains, plain, change)
        at_least = max(_MIN_AUTO_COMPONENTS, len(self.classes_))
        return rows, principal_subspaces(rows, domains, self.n_components, report, at_least)

    def _select(
        self,
        Z: Array,
        domains: Domains,
        labels: Indices,
        scales: Array,
        n_blocks: int,
        report: Report,
    ) -> NDArray[np.bool_]:
        if len(domains.target) == 0:
            self.selection_ = None
            self.mmd_before_, self.mmd_after_ = np.zeros((2, len(scales)))
            return np.ones((len(scales), len(domains.source)), dtype=bool)
        self.selection_ = selection = find_landmarks(Z, domains, labels, scales, n_blocks, report)
        self.mmd_before_, self.mmd_after_ = selection.mmd_before, selection.mmd_after
        return selection.selected

    def _split_rows(self, Z: Array, domains: Domains, labels: Indices) -> tuple[Indices, Indices]:
        """The rows to train on and those that choose C, whatever order the rows came in."""
        landmarks = self.landmarks_ if self.usable_.any() else domains.source
        known = domains.target[labels[domains.target] >= 0]
        train = []
        for group in (landmarks, known):
            share = min(self.max_landmarks, len(group)) / max(len(group), 1)
            for label in range(len(self.classes_)):
                members = group[labels[group] == label]
                train.append(members[spread_rows(Z[members], int(np.ceil(share * len(members))))])
        rest = np.setdiff1d(domains.source, landmarks)
        return np.concatenate(train), rest[spread_rows(Z[rest], _VALIDATION_ROWS)]

    def _probabilities(self, rows: Rows, names: Indices) -> Array:
        return self._mixture.predict_proba(self._features(rows, names))

    def _features(self, rows: Rows, names: Indices) -> Array:
        return self._view._apply(rows, names).times(self._factors)


def _auxiliary_factors(
    rows: Rows, domains: Domains, selected: NDArray[np.bool_], d: int, report: Report
) -> dict[int, Array]:
    """For each usable scale, the kernel's factor once its landmarks have joined the target."""
    kept = np.flatnonzero(selected.mean(axis=1) <= 2 / 3).tolist()
    if not kept:
        return {}
    target, axes = core.Scatter(rows.take(domains.target)), []
    # Each set may hold a Gram matrix, so only as many are made at once as there are threads.
    batches = np.array_split(kept, -(-len(kept) // core.max_threads()))
    for batch, part in zip(batches, split(report, *map(len, batches)), strict=True):
        sets = []
        for q in batch:
            moved, rest = domains.source[selected[q]], domains.source[~selected[q]]
            joined = rows.take(np.r_[domains.target, moved]), target, core.Scatter(rows.take(moved))
            sets += [core.Scatter(rows.take(rest)), core.Scatter(*joined)]
        axes += leading_axes(sets, d, part, tolerance=1e-5)
    return {
        q: core.PrincipalPairs(source, target, True).factor()
        for q, source, target in zip(kept, axes[::2], axes[1::2], strict=True)
        if source.shape[1] == target.shape[1] == d
    }
