"""Source rows that, as a set, are distributed like the target."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._progress import WHOLE, Report, progress, split
from kernfold._subspace import Indices, as_rows, centred
from kernfold._validation import Array
from kernfold._warnings import warn
from kernfold.adaptation._dimension import principal_subspaces
from kernfold.adaptation._domains import Domains, resolve_pair
from kernfold.adaptation._inputs import check_count
from kernfold.adaptation._labels import encode_labels
from kernfold.adaptation._ridge import spread_rows

_EXACT_ROWS, _BLOCK_ROWS = 4000, 1500
_TARGET_ROWS = 10_000  # Enough to fix the target's mean far more closely than a block can match it.
_GAP_TOLERANCE = 1e-8  # As a share of the source's spread about the target.


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The result of `select_landmarks`. Each array has a row or an entry for each scale.

    Attributes
    ----------
    weights : ndarray of shape (n_scales, n_source_samples)
        Each row sums to one, with exact zeros. `selected` marks the weights above 1e-8.
    scales, bandwidths : ndarray of shape (n_scales,)
        The kernels are `exp(-distance**2 / bandwidth**2)`, in the geodesic flow kernel's distance.
    gaps : ndarray of shape (n_scales,)
        Bounds on how far `mmd_weighted**2` is above its minimum.
    mmd_weighted : ndarray of shape (n_scales,)
        The maximum mean discrepancy of the weighted source from the target.
    mmd_before, mmd_after : ndarray of shape (n_scales,)
        That between the domains, before and after the landmarks move from the source to the
        target. It is NaN afterwards if no source row is left.
    n_components : int
        The dimension of the subspaces.
    n_blocks : int
        1 if the programme was solved exactly. Otherwise the gaps and discrepancies are averages
        over that many blocks of the source.
    """

    weights: Array
    scales: Array
    bandwidths: Array
    gaps: Array
    mmd_weighted: Array
    mmd_before: Array
    mmd_after: Array
    n_components: int
    n_blocks: int

    @property
    def selected(self) -> NDArray[np.bool_]:
        """Whether each source row is a landmark at each scale."""
        return self.weights > core.LANDMARK_THRESHOLD


def select_landmarks(
    Xs: Any,
    ys: ArrayLike,
    Xt: Any,
    n_components: int | str = "auto",
    scales: ArrayLike | None = None,
    *,
    block_size: int | str = "auto",
    verbose: bool = False,
) -> Landmarks:
    """Weight the source's rows so that they are distributed like the target (Gong et al., 2013).

    At each scale the weights minimise the maximum mean discrepancy from the target, with every
    class keeping its share. Narrow kernels give nearly every row a weight, and wide ones few.
    The data are used as given: apply `DomainScaler` first, as `LandmarkClassifier` does.

    Parameters
    ----------
    Xs : {array-like, sparse matrix} of shape (n_source_samples, n_features)
    ys : array-like of shape (n_source_samples,)
    Xt : {array-like, sparse matrix} of shape (n_target_samples, n_features)
    n_components : int or "auto", default="auto"
        Dimension of the subspaces of the `GeodesicFlowKernel` that measures the distances.
    scales : array-like of float, optional
        Exponents q: each bandwidth is 2**q times the median distance. By default -6, ..., 6.
    block_size : int or "auto", default="auto"
        The exact programme takes time cubic in the source's rows. A source with more rows than
        this is dealt into blocks, each matched by itself to (at most 10,000 rows of) the target.
        "auto" is exact up to 4,000 rows, and uses blocks of 1,500 above that.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    landmarks : Landmarks

    Examples
    --------
    >>> Xs = [[0.0], [1], [2], [3], [10], [11], [12], [13]]
    >>> select_landmarks(Xs, [0, 1] * 4, [[11], [12]], scales=[0]).weights.round(3)
    array([[0. , 0. , 0. , 0. , 0. , 0.5, 0.5, 0. ]])
    """
    exponents = check_scales(scales)
    domains = resolve_pair(Xs, Xt)
    _, labels = encode_labels(domains, ys, min_classes=1)
    n_blocks = count_blocks(block_size, len(domains.source), len(exponents))
    pooled, unit = centred(domains.rows)
    with progress("select_landmarks", WHOLE, verbose) as report:
        mapping, selecting = split(report, 1, 4)
        bases = principal_subspaces(pooled, domains, n_components, mapping)
        Z = pooled.times(core.PrincipalPairs(*bases, True).factor())
        landmarks = find_landmarks(Z, domains, labels, exponents, n_blocks, selecting)
    return replace(landmarks, bandwidths=unit * landmarks.bandwidths)


def check_scales(scales: ArrayLike | None) -> Array:
    exponents = np.atleast_1d(np.arange(-6, 7) if scales is None else scales)
    if not (
        exponents.dtype.kind in "iuf"
        and exponents.ndim == 1
        and exponents.size > 0
        and (np.abs(exponents) <= 100).all()
    ):
        raise ValueError(
            "scales must list exponents q between -100 and 100, for bandwidths of 2**q times the "
            f"median distance, but is {scales!r}."
        )
    return exponents.astype(np.float64)


def count_blocks(block_size: Any, n_rows: int, n_scales: int) -> int:
    """Into how many blocks to deal the source. Refuses blocks too large for the memory."""
    size = check_count(block_size, "block_size", auto=True)
    size = min(n_rows, size or (n_rows if n_rows <= _EXACT_ROWS else _BLOCK_ROWS))
    require_memory(
        (1 + 1.5 * min(core.max_threads(), n_scales)) * size**2 + 4 * n_rows * n_scales,
        f"Selecting landmarks among {size:,} rows at once",
        f"Lower block_size, for example to {_BLOCK_ROWS}.",
    )
    return -(-n_rows // size)


def find_landmarks(
    Z: Array, domains: Domains, labels: Indices, scales: Array, n_blocks: int, report: Report
) -> Landmarks:
    """Select landmarks given Z, the centred features of the geodesic flow kernel."""
    bandwidths = 2**scales * np.sqrt(core.median_squared_distance(as_rows(Z)))
    source, target = Z[domains.source], Z[domains.target]
    order = spread_rows(source, len(source))  # The blocks then do not depend on the rows' order.
    if n_blocks > 1:
        target = target[spread_rows(target, _TARGET_ROWS)]
    weights, *columns = core.select_landmarks(
        source[order].T,
        labels[domains.source][order],
        target.T,
        len(domains.target),
        bandwidths**-2,
        n_blocks,
        report,
    )
    report(1, None)
    gaps, spreads, *squares = np.hstack(columns).T
    if (short := gaps > _GAP_TOLERANCE * spreads).any():
        warn(
            f"Landmark selection stopped short at scales {scales[short].tolist()}: the squared "
            f"discrepancy may be {gaps[short].max():.1g} above its minimum.",
            ConvergenceWarning,
        )
    weighted, before, after = np.sqrt(np.maximum(squares, 0))
    weights = np.ascontiguousarray(weights[np.argsort(order)].T)
    d = Z.shape[1] // 2
    return Landmarks(weights, scales, bandwidths, gaps, weighted, before, after, d, n_blocks)
