"""Pictures of a shift between domains."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from kernfold._subspace import as_rows, principal_subspace
from kernfold._validation import Array
from kernfold.adaptation import DomainScaler, subspace_disagreement
from kernfold.adaptation._domains import ANY_TARGET
from kernfold.plot._style import BLUE, ORANGE, axes_or_new, pair_or_new, some_rows


def domains(model: Any, X_source: Any, X_target: Any, *, ax: Sequence[Axes] | None = None) -> Any:
    """Draw both domains as given, and as the model sees them, with its landmarks ringed.

    Each panel shows the first two principal components of up to 3,000 rows from each domain.

    Parameters
    ----------
    model : fitted adaptive classifier or geodesic flow transformer
    X_source, X_target : {array-like, sparse matrix}
        The rows that it was fitted on.
    ax : pair of Axes, optional

    Returns
    -------
    pair of Axes
    """
    check_is_fitted(model)
    sides = [model._check_new(X) for X in (X_source, X_target)]
    shown = [some_rows(X.shape[0], 3000) for X in sides]
    parts, n = [X[rows] for X, rows in zip(sides, shown, strict=True)], len(shown[0])
    given = sparse.vstack(parts, "csr") if any(map(sparse.issparse, parts)) else np.vstack(parts)
    if is_classifier(model):
        source = 1 if model.scaler_ is None else model.scaler_.domains_.max()
        adapted = model._features(
            as_rows(given), np.repeat([source, ANY_TARGET], [n, len(shown[1])])
        )
    else:
        adapted = as_rows(given).times(model.components_.T)
    landmarks = np.isin(shown[0], getattr(model, "landmarks_", []))

    axes = pair_or_new(ax)
    for panel, title, X in zip(axes, ["before", "after"], [given, adapted], strict=True):
        Z = _two_components(X)
        panel.scatter(*Z[:n].T, 10, color=BLUE, alpha=0.6, lw=0, label="source")
        panel.scatter(*Z[n:].T, 14, color=ORANGE, lw=0, marker="^", zorder=3, label="target")
        if landmarks.any():
            panel.scatter(*Z[:n][landmarks].T, 16, fc="none", ec="0.15", lw=0.4, label="landmarks")
        panel.set(title=f"{title} adaptation", xlabel="component 1", ylabel="component 2")
    axes[0].legend(loc="upper right")
    return axes


def principal_angles(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the angles between the domains' subspaces, for a fitted model that has `angles_`."""
    check_is_fitted(model)
    if not hasattr(model, "angles_"):
        raise TypeError(f"{type(model).__name__} has no angles; GeodesicFlowKernel does.")
    ax = axes_or_new(ax)
    ax.bar(np.arange(1, len(model.angles_) + 1), np.degrees(model.angles_), color=BLUE)
    ax.set(xlabel="pair of principal vectors", ylabel="angle (degrees)", ylim=(0, 90))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def disagreement(model: Any, X_source: Any, X_target: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the subspace disagreement of two domains, and the dimension that a fitted model uses.

    The domains are standardised first if the model standardises them.
    """
    check_is_fitted(model, "n_components_")
    pair = [X_source, X_target]
    if getattr(model, "scaler_", None) is not None:
        pair = [DomainScaler().fit(X, X_target=X).transform(X) for X in pair]
    curve = subspace_disagreement(pair[0], pair[1], max(64, model.n_components_))
    ax = axes_or_new(ax)
    ax.plot(np.arange(1, len(curve) + 1), curve, ".-", color=BLUE, label="disagreement")
    ax.axvline(model.n_components_, color=ORANGE, linestyle="--", label="the model's dimension")
    ax.set(xlabel="dimension of the subspaces", ylabel="subspace disagreement", ylim=(0, 1.03))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="lower right")
    return ax


def _two_components(X: Any) -> Array:
    Z = X @ principal_subspace(X, min(2, *X.shape))[1]
    return np.pad(Z - Z.mean(axis=0), [(0, 0), (0, 2 - Z.shape[1])])
