"""Measures of how far apart two domains are, which need no labels."""

from typing import Any

import numpy as np

from kernfold._native import core, matmul
from kernfold._progress import WHOLE, progress
from kernfold._subspace import centred
from kernfold._validation import Array
from kernfold.adaptation._dimension import disagreement, pooled_and_sides, side_spectra
from kernfold.adaptation._domains import resolve_pair
from kernfold.adaptation._inputs import check_count, check_positive

_RANKING_COMPONENTS = 8


def subspace_disagreement(
    Xs: Any, Xt: Any, max_components: int = 64, *, verbose: bool = False
) -> Array:
    """How far the domains' principal subspaces disagree, for each dimension (Gong et al., 2012).

    For each d, this is the mean over both domains of the sine of the largest angle between the
    domain's first d axes and those of the two domains together. `n_components="auto"` looks for
    the first d at which it reaches 0.99. Each domain is centred, but not scaled: use
    `DomainScaler` first to see what the classifiers see.

    Parameters
    ----------
    Xs, Xt : {array-like, sparse matrix} of shape (n_samples, n_features)
        The two domains.
    max_components : int, default=64
        The last d. The result is shorter if either domain's rank is lower.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    curve : ndarray of shape (n_dimensions,)
        Values from 0 to 1. `curve[d - 1]` belongs to dimension d.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 3))
    >>> subspace_disagreement(X, X + 5).round(6)
    array([0., 0., 0.])
    """
    check_count(max_components, "max_components")
    domains = resolve_pair(Xs, Xt)
    with progress("subspace_disagreement", WHOLE, verbose) as report:
        sets = pooled_and_sides(domains.rows, domains)
        return disagreement(sets, int(max_components), report)[0]


def rank_of_domain(
    Xs: Any, Xt: Any, n_components: int | str = "auto", *, verbose: bool = False
) -> float:
    """How unpromising a source is for a target: of several, prefer the lowest (Gong et al., 2012).

    It is the mean over the principal angles of the angle times the symmetrised Kullback-Leibler
    divergence between Gaussians fitted to the two domains along that angle's vectors. It is
    symmetric, and 0 for equal domains. Each domain is centred, but not scaled: use `DomainScaler`
    first to see what the classifiers see.

    Parameters
    ----------
    Xs, Xt : {array-like, sparse matrix} of shape (n_samples, n_features)
        The two domains.
    n_components : int or "auto", default="auto"
        Dimension of each subspace. The value grows with it, so compare sources at one dimension.
        "auto" takes 8, or half the features or the lower rank if that is less.
    verbose : bool, default=False
        Whether to show a progress bar.

    Examples
    --------
    >>> near, far, target = np.random.default_rng(0).normal(size=(3, 500, 4)) * [4, 3, 2, 1]
    >>> rank_of_domain(near, target) < rank_of_domain(2 * far[:, ::-1], target)
    True
    """
    domains = resolve_pair(Xs, Xt)
    d = check_count(n_components, "n_components", auto=True)
    most = min(_RANKING_COMPONENTS, max(domains.rows.shape[1] // 2, 1))
    with progress("rank_of_domain", WHOLE, verbose) as report:
        spectra = side_spectra(domains.rows, domains, d, most, report)
    pairs = core.PrincipalPairs(spectra[0][1], spectra[1][1], True)
    # A principal vector mixes its own domain's axes, whose variances are known and uncorrelated.
    source, target = (
        ((matmul(vectors.T, axes) * values) ** 2).sum(axis=1) / len(side)
        for (values, axes), vectors, side in zip(
            spectra, (pairs.S, pairs.T), (domains.source, domains.target), strict=True
        )
    )
    return float(np.mean(pairs.angles * (source / target - 1) * (1 - target / source) / 2))


def mmd(
    Xs: Any,
    Xt: Any,
    bandwidth: float | str = "median",
    *,
    squared: bool = False,
    verbose: bool = False,
) -> float:
    """The maximum mean discrepancy between two samples (Gretton et al., 2012).

    This is the distance between the samples' means in the space of the Gaussian kernel
    `exp(-|x - z|**2 / bandwidth**2)`. It is 0 for equal samples, of order 1 / sqrt(n_samples) for
    two samples of one distribution, and at most sqrt(2). Every pair of rows is counted, in tiles,
    so time is quadratic in the rows and memory linear.

    Parameters
    ----------
    Xs, Xt : {array-like, sparse matrix} of shape (n_samples, n_features)
        The two samples.
    bandwidth : float or "median", default="median"
        In the data's units. "median" takes the root of the median squared distance between the
        pooled rows (6,000 of them, if there are more).
    squared : bool, default=False
        Whether to return the square.
    verbose : bool, default=False
        Whether to show a progress bar.

    Examples
    --------
    >>> X, Z = np.random.default_rng(0).normal(size=(2, 200, 3))
    >>> round(mmd(X, X), 2), round(mmd(X, Z), 1), round(mmd(X, Z + 1), 1)
    (0.0, 0.1, 0.5)
    """
    width = check_positive(bandwidth, "bandwidth", "median")
    domains = resolve_pair(Xs, Xt, min_rows=1)
    rows, unit = centred(domains.rows)
    precision = None if width is None else min(unit / width, 1e150) ** 2
    with progress("mmd", WHOLE, verbose) as report:
        square = core.squared_mmd(rows, len(domains.source), precision, report)
    return square if squared else square**0.5
