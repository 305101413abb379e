"""The latent plane, and clusters in the data's own plane."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from kernfold._validation import Array
from kernfold.plot._points import scatter
from kernfold.plot._style import LITERAL, axes_or_new, column_name, some_rows

_GREYS = LinearSegmentedColormap.from_list("shade", ["white", "0.45"])
_CELLS, _MOST_ELLIPSES, _MOST_STEPS = 80, 1000, 20_000


class Plane:
    """Two of a model's latent dimensions, with a margin around its embedding."""

    def __init__(self, model: Any, dimensions: Sequence[int]) -> None:
        check_is_fitted(model, "embedding_")
        self.latents = np.asarray(model.embedding_)
        q = self.latents.shape[1]
        self.dimensions = [0] if q == 1 else list(dimensions)
        if q > 1 and (len(dimensions) != 2 or len(set(dimensions) & set(range(q))) != 2):
            raise ValueError(
                f"dimensions must be two different numbers below {q}; got {dimensions}."
            )
        self.points = self.latents[:, self.dimensions]
        if q == 1:
            self.points = np.c_[self.points, np.arange(len(self.points))]
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        margin = np.where(high > low, 0.1 * (high - low), 1.0)
        self.low, self.high = low - margin, high + margin

    def grid(self, cells: int) -> Array:
        """Points (cells * cells, 2), row by row from the bottom."""
        return np.stack(np.meshgrid(*np.linspace(self.low, self.high, cells).T), -1).reshape(-1, 2)

    def lift(self, points: Array) -> Array:
        """Whole latents. The dimensions not shown are those of the nearest row in the plane."""
        shown = len(self.dimensions)
        Z = np.empty((len(points), self.latents.shape[1]))
        if shown < Z.shape[1]:
            rows = some_rows(len(self.points), 2000)
            Z = self.latents[rows[KDTree(self.points[rows]).query(points)[1]]]
        Z[:, self.dimensions] = points[:, :shown]
        return Z

    def label(self, ax: Axes) -> None:
        names = [f"latent dimension {q}" for q in self.dimensions] + ["row"]
        ax.set(xlabel=names[0], ylabel=names[1])


def embedding(
    model: Any,
    y: Any = None,
    *,
    dimensions: Sequence[int] = (0, 1),
    confidence: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a latent model's training rows over a map of how sure it is of each place.

    Latents with variances get ellipses of one standard deviation, and sequences get paths. Above
    20,000 rows, the points are drawn as pixels.

    Parameters
    ----------
    model : fitted latent model
    y : array-like of shape (n_samples,), optional
        Colours the points. Numbers count as classes if they are whole and at most 20 differ.
    dimensions : pair of int, default=(0, 1)
        A model of one dimension is drawn against the row number.
    confidence : bool, default=True
        Whether to shade by the standard deviation of the decoded data, if the model can decode.
        The dimensions not shown follow the nearest training row.
    ax : Axes, optional
    """
    plane = Plane(model, dimensions)
    ax = axes_or_new(ax)
    codes, colours = scatter(ax, plane.points, y)
    if confidence and hasattr(model, "inverse_transform"):
        parts = np.array_split(plane.lift(plane.grid(_CELLS)), 1 + model.n_features_in_ // 200)
        std = [
            np.hypot.reduce(model.inverse_transform(Z, return_std=True)[1], axis=1) for Z in parts
        ]
        shades = np.concatenate(std) / np.sqrt(model.n_features_in_)
        _shade(ax, plane.low, plane.high, shades, "standard deviation of decoded data")
    if hasattr(model, "embedding_variance_") and len(plane.dimensions) == 2:
        rows = some_rows(len(codes), _MOST_ELLIPSES)
        widths = 2 * np.sqrt(np.asarray(model.embedding_variance_[rows])[:, plane.dimensions])
        place = {"offsets": plane.points[rows], "offset_transform": ax.transData, "units": "xy"}
        ax.add_collection(
            EllipseCollection(
                widths[:, 0], widths[:, 1], 0, fc=colours[codes[rows]], alpha=0.15, **place
            )
        )
    if hasattr(model, "lengths_") and len(codes) <= _MOST_STEPS:
        paths = np.split(plane.points, np.cumsum(model.lengths_)[:-1])
        ax.add_collection(LineCollection(paths, colors="0.2", linewidths=0.7, zorder=2))
    ax.set(xlim=(plane.low[0], plane.high[0]), ylim=(plane.low[1], plane.high[1]))
    plane.label(ax)
    return ax


def clusters(
    model: Any, X: Any, *, columns: Sequence[int] = (0, 1), ax: Axes | None = None
) -> Axes:
    """Draw rows, coloured by a `WarpedMixture`'s clusters, over its density.

    Parameters
    ----------
    model : fitted WarpedMixture
    X : array-like of shape (n_samples, n_features)
    columns : pair of int, default=(0, 1)
        Their joint density is estimated from samples of the model.
    ax : Axes, optional
    """
    labels = model.predict(X)
    rows = check_array(X, ensure_all_finite="allow-nan")
    if len(columns) != 2 or len(set(columns) & set(range(rows.shape[1]))) != 2:
        raise ValueError(
            f"columns must be two different numbers below {rows.shape[1]}; got {columns}."
        )
    points = rows[:, list(columns)]
    whole = ~np.isnan(points).any(axis=1)
    ax = axes_or_new(ax)
    scatter(ax, points[whole], np.char.add("cluster ", labels[whole].astype(str)))
    margin = 0.15 * np.ptp(points[whole], axis=0) + 1e-9
    low, high = points[whole].min(axis=0) - margin, points[whole].max(axis=0) + margin
    draws = model.sample(200_000, random_state=0)[:, list(columns)]
    counts = np.histogram2d(draws[:, 1], draws[:, 0], _CELLS, np.c_[low, high][::-1])[0]
    density = gaussian_filter(counts, 0.7) / len(draws) / np.prod((high - low) / _CELLS)
    _shade(ax, low, high, density, "density", norm=PowerNorm(0.5))
    ax.set_xlabel(column_name(model, columns[0]), **LITERAL)
    ax.set_ylabel(column_name(model, columns[1]), **LITERAL)
    return ax


def _shade(ax: Axes, low: Array, high: Array, values: Array, label: str, **options: Any) -> None:
    image = ax.imshow(
        values.reshape(_CELLS, _CELLS),
        _GREYS,
        extent=(low[0], high[0], low[1], high[1]),
        origin="lower",
        aspect="auto",
        interpolation="bilinear",
        **options,
    )
    ax.figure.colorbar(image, ax=ax, label=label)
