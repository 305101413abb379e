"""Adapt by learning from guessed target labels, as far as the guesses deserve trust."""

import numpy as np

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._progress import Report, split
from kernfold._subspace import Indices, Rows
from kernfold._validation import Array
from kernfold.adaptation._classifier import AdaptiveClassifier, linear_scores, training_weights
from kernfold.adaptation._dimension import require_variation, shared_axes
from kernfold.adaptation._domains import Domains
from kernfold.adaptation._inputs import check_count
from kernfold.adaptation._ridge import AnchorKernel, count_anchors, softness, spread_rows
from kernfold.adaptation._shares import ChangedShares, allow_for_shares
from kernfold.adaptation._trust import Scores, blend, rehearsal_trust, reverse_trust
from kernfold.adaptation._views import CommonScaler, EvenScaler

_AUTO_COMPONENTS = 96
_SHARE_AXES = 32  # Along which to look for changed class shares.
_WHITENING = 0.3  # The power of each axis's deviation that it is divided by.


class AlignmentClassifier(AdaptiveClassifier):
    """The most accurate adaptive classifier: it fits each class to the target's own rows.

    Both domains are mapped to one subspace, where a Gaussian kernel classifier guesses the target's
    labels and is retrained on them, round after round. The result is blended with plain logistic
    regression. Two checks that need no target label, a rehearsal on the source and a reverse
    validation, move the blend back towards the plain model when the guesses look harmful.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        Dimension of the shared subspace; later axes count for less. "auto" takes 96 or twice the
        number of classes if that is more, as far as the rank allows.
    n_anchors : int, "auto" or None, default="auto"
        The kernel is approximated through this many rows, so that time and memory are linear in
        the rows. "auto" takes 500 to 1,500. None uses every row, in cubic time.
    standardize : bool, default=True
        Whether to standardise each domain by its own statistics first. Data that behave like counts
        (32 columns or more, most of which often rest at their minimum) then also get square roots
        and rows of equal length.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    trust_ : float
        1 if neither check found fault with the adaptation; 0 if the plain model is used alone.
    target_shares_ : ndarray of shape (n_classes,)
        The class shares expected in the target. They are the source's, unless others clearly
        explain the shift; then the target's standardisation is corrected for them too.
    n_components_ : int
        The dimension used.
    components_ : ndarray of shape (n_components_, n_features)
        The map from scaled rows to the shared subspace.
    scaler_ : DomainScaler or None

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> slanted = X[1::2].reshape(-1, 8, 8).copy()
    >>> slanted[:, :3] = np.roll(slanted[:, :3], 1, axis=2)
    >>> X_new = slanted.reshape(-1, 64)
    >>> AlignmentClassifier().fit(X[::2], y[::2], X_target=X_new).score(X_new, y[1::2]) > 0.85
    True
    """

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        n_anchors: int | str | None = "auto",
        standardize: bool = True,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_anchors = n_anchors
        self.standardize = standardize
        self.verbose = verbose

    def _fit(self, domains: Domains, labels: Indices, report: Report) -> None:
        mapping, correcting, rehearsing, fitting, aligning = split(report, 30, 1, 10, 10, 45)
        n_classes, weights = len(self.classes_), training_weights(domains)
        n_anchors = self._count_anchors(domains)
        require_variation(domains)
        self._plain_view = self.scaler_ or CommonScaler.learn(domains)
        rows = self._plain_view._apply(domains.rows, domains.names)

        Z = self._learn_subspace(domains, labels, None, mapping)
        self.target_shares_ = np.bincount(labels[domains.source]) / len(domains.source)
        axes = self.components_[: max(_SHARE_AXES, n_classes)].T
        if change := allow_for_shares(self.scaler_, rows, domains, labels, axes):
            self.target_shares_ = change.shares
            rows = self._plain_view._apply(domains.rows, domains.names)
            Z = self._learn_subspace(domains, labels, change, correcting)

        def fit_plain(part: Indices, report: Report) -> Array:
            some, cost = rows.take(part), max(0.01, 4 / self.n_features_in_)
            coef = core.fit_logistic(some, labels[part], n_classes, weights[part], cost, report)
            report(1, None)
            return coef

        shown, hidden, unknown = _split_rows(Z, domains, labels)
        known = np.r_[shown, hidden]
        rehearsed_coef, plain_coef = fit_plain(shown, rehearsing), fit_plain(known, fitting)
        plain = Scores(
            plain_coef,
            linear_scores(rows.take(unknown), plain_coef),
            linear_scores(rows.take(hidden), rehearsed_coef),
        )

        anchors = _choose_anchors(Z, domains, n_anchors)
        self._kernel = AnchorKernel(n_anchors, softness(self.n_features_in_)).fit(Z, anchors)
        *scores, adapted_skill, plain_skill = core.align(
            self._kernel.normalize(Z[np.r_[known, unknown]]).T,
            self._kernel.anchors_.T,
            labels[known],
            n_classes,
            weights[known],
            len(shown),
            plain.unknown,
            self.target_shares_,
            aligning,
        )
        adapted = Scores(*scores)
        self.trust_ = min(
            rehearsal_trust(adapted.hidden, plain.hidden, labels[hidden]),
            reverse_trust(adapted_skill, plain_skill, n_classes),
        )
        self._coef, self._plain_coef = blend(adapted, plain, labels[hidden], self.trust_)
        if change:
            self._plain_coef[-1] += change.biases

    def _probabilities(self, rows: Rows, names: Indices) -> Array:
        scores = linear_scores(self._plain_view._apply(rows, names), self._plain_coef)
        return core.softmax(scores + self._kernel.scores(self._features(rows, names), self._coef))

    def _features(self, rows: Rows, names: Indices) -> Array:
        return self._view._apply(rows, names).times(self.components_.T)

    def _count_anchors(self, domains: Domains) -> int:
        (n, width), n_classes = domains.rows.shape, len(self.classes_)
        count = n if self.n_anchors is None else check_count(self.n_anchors, "n_anchors", auto=True)
        count = min(n, count or count_anchors(n, n_classes, at_least=500))
        require_memory(
            domains.rows.size + count * (n + 8 * count) + n_classes * (20 * width + 10 * n),
            f"Aligning {n:,} rows of {n_classes:,} classes through {count:,} anchors",
            "Lower n_anchors, or fit on a sample of the rows.",
        )
        return count

    def _learn_subspace(
        self, domains: Domains, labels: Indices, change: ChangedShares | None, report: Report
    ) -> Array:
        """Set the map to the shared subspace, and return the mapped rows."""
        self._view, rows = EvenScaler.learn(domains, self._plain_view, change)
        most = max(_AUTO_COMPONENTS, 2 * len(self.classes_))
        values, axes = shared_axes(rows, self.n_components, most, report)
        # A taper in place of a cut makes the result depend little on the dimension.
        end = most if self.n_components == "auto" else len(values)
        taper = np.sqrt(1 - np.arange(len(values)) / end)
        self.components_ = (axes * taper * (values / values[0]) ** -_WHITENING).T
        self.n_components_ = len(values)
        Z = np.ascontiguousarray(rows.times(self.components_.T))
        if len(domains.target) > 0:
            # Judged as the kernel will see them, or a few long rows would pass for a factor.
            points = AnchorKernel(1, softness(self.n_features_in_)).fit(Z).normalize(Z)
            source, target = points[domains.source].T, points[domains.target].T
            damping = core.damping(source, labels[domains.source], len(self.classes_), target)
            if damping is not None:
                self.components_, Z = matmul(damping.T, self.components_), matmul(Z, damping)
        return Z


def _choose_anchors(Z: Array, domains: Domains, count: int) -> Indices:
    """Half from each domain if the smaller allows, so that the larger cannot crowd it out."""
    small, large = sorted((domains.source, domains.target), key=len)
    first = small[spread_rows(Z[small], count // 2)]
    return np.r_[first, large[spread_rows(Z[large], count - len(first))]]


def _split_rows(Z: Array, domains: Domains, labels: Indices) -> tuple[Indices, Indices, Indices]:
    """The labelled rows to show in the rehearsal, those to hide, and the unlabelled rows.

    Every third source row of each class is hidden. Rows are taken in order along the first axis, so
    that the order in which they came does not matter.
    """
    order = core.sorted_order(Z[:, 0])
    source = order[domains.names[order] >= 0]
    by_class = source[core.sorted_order(labels[source])]
    rank = np.arange(len(source)) - np.searchsorted(labels[by_class], labels[by_class])
    role = np.where(labels < 0, 2, 0)
    role[by_class[rank % 3 == 2]] = 1
    shown, hidden, unknown = (order[role[order] == number] for number in range(3))
    return shown, hidden, unknown
