"""Scatter points coloured by class or by value, however many there are."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from kernfold._validation import Array
from kernfold.plot._style import COLOURS, LITERAL, MARKERS, legend

_MOST_MARKERS, _PIXELS = 20_000, 400
_MOST_CLASSES = len(COLOURS) * len(MARKERS)
_MOST_NUMBERED_CLASSES = 20


def scatter(ax: Axes, Z: Array, y: Any = None) -> tuple[NDArray[Any], Array]:
    """Draw Z (n, 2). Returns each point's index into a table of colours, and that table."""
    title, values = getattr(y, "name", None), np.zeros(len(Z), int) if y is None else np.asarray(y)
    if values.shape != (len(Z),):
        raise ValueError(f"y must have one entry for each of {len(Z)} rows; got {values.shape}.")
    if _is_quantity(values):
        return _by_value(ax, Z, values.astype(np.float64), title)
    classes, codes, n_known = _classes(values)
    if len(classes) > _MOST_CLASSES:
        raise ValueError(f"y has {len(classes)} classes; a picture can tell {_MOST_CLASSES} apart.")
    colours = to_rgba_array([COLOURS[i % len(COLOURS)] for i in range(len(classes))])
    colours[n_known:] = to_rgba_array("grey")
    markers = [MARKERS[i % len(MARKERS)] for i in range(len(classes))]
    if len(Z) > _MOST_MARKERS:
        _pixels(ax, Z, codes, colours)
    else:
        for code, (colour, marker) in enumerate(zip(colours, markers, strict=True)):
            across, up = Z[codes == code].T
            ax.scatter(across, up, s=_area(Z), color=colour, marker=marker, lw=0, zorder=3)
    if y is not None:
        keys = [
            Line2D([], [], color=c, marker=m, ls="") for c, m in zip(colours, markers, strict=True)
        ]
        widest = max(len(str(name)) for name in classes)
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.12), "frameon": False}
        tight = {"fontsize": "small", "handletextpad": 0, "columnspacing": 0.6}
        legend(ax, keys, classes, title, ncols=max(1, 55 // (widest + 4)), **below, **tight)
    return codes, colours


def _classes(values: NDArray[Any]) -> tuple[list[Any], NDArray[Any], int]:
    """The classes, each value's place among them, and how many are not "missing"."""
    known = np.isfinite(values) if values.dtype.kind == "f" else np.ones(len(values), bool)
    if values.dtype == object:
        # NaN differs from itself, and pandas' NA will not even say so.
        known = np.array(
            [v is not None and isinstance(v == v, bool | np.bool_) and v == v for v in values]
        )
        values = values.astype(str)
    classes, inverse = np.unique(values[known], return_inverse=True)
    codes = np.full(len(values), len(classes))
    codes[known] = inverse
    names = [int(name) for name in classes] if values.dtype.kind == "f" else list(classes)
    return names + ["missing"] * (not known.all()), codes, len(classes)


def _is_quantity(values: NDArray[Any]) -> bool:
    if values.dtype.kind not in "fiu":
        return False
    distinct = np.unique(values[np.isfinite(values)])
    return len(distinct) > _MOST_NUMBERED_CLASSES or bool((distinct % 1).any())


def _by_value(ax: Axes, Z: Array, values: Array, title: Any) -> tuple[NDArray[Any], Array]:
    known = np.isfinite(values)
    norm, shades = Normalize(values[known].min(), values[known].max()), colormaps["viridis"]
    colours = np.r_[shades(np.arange(256)), to_rgba_array("grey")]
    codes = np.full(len(values), 256)
    codes[known] = np.asarray(norm(values[known])) * 255
    if len(Z) > _MOST_MARKERS:
        _pixels(ax, Z, codes, colours)
    else:
        ax.scatter(Z[:, 0], Z[:, 1], _area(Z), colours[codes], lw=0, zorder=3)
    bar = ax.figure.colorbar(ScalarMappable(norm, shades), ax=ax)
    bar.set_label("value" if title is None else str(title), **LITERAL)
    return codes, colours


def _area(Z: Array) -> float:
    return float(np.clip(500 / np.sqrt(len(Z)), 3, 36))


def _pixels(ax: Axes, Z: Array, codes: NDArray[Any], colours: Array) -> None:
    """One pixel for each cell of a grid: its points' mean colour, more opaque where they crowd."""
    low, high = Z.min(axis=0), Z.max(axis=0) + 1e-9
    column, row = np.minimum((Z - low) / (high - low) * _PIXELS, _PIXELS - 1).astype(int).T
    cells = row * _PIXELS + column
    counts = np.bincount(cells, minlength=_PIXELS**2)
    sums = [np.bincount(cells, colours[codes, channel], _PIXELS**2) for channel in range(3)]
    crowding = np.log1p(counts) / np.log1p(np.quantile(counts[counts > 0], 0.95))
    image = np.c_[np.transpose(sums / np.maximum(counts, 1)), np.sqrt(crowding)].clip(0, 1)
    extent = (low[0], high[0], low[1], high[1])
    ax.imshow(
        image.reshape(_PIXELS, _PIXELS, 4), extent=extent, origin="lower", aspect="auto", zorder=3
    )
