"""Colours, axes and text that all the pictures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes

# For colour-blind readers: seven of Okabe and Ito's colours, and then three of Tol's.
BLUE, ORANGE = "#0072B2", "#E69F00"
COLOURS = (
    BLUE,
    ORANGE,
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#000000",
    "#882255",
    "#332288",
    "#999933",
)
MARKERS = "o^sDvPX"  # Its length shares no factor with the palette's, so 70 classes differ.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # For a user's text.


def axes_or_new(ax: Axes | None, **figure: Any) -> Axes:
    return plt.subplots(layout="constrained", **figure)[1] if ax is None else ax


def pair_or_new(ax: Sequence[Axes] | None) -> Any:
    if ax is None:
        return plt.subplots(1, 2, figsize=(10, 4.5), layout="constrained")[1]
    if np.shape(np.array(ax, dtype=object)) != (2,):
        raise ValueError("This picture has two panels, so ax must be a pair of axes.")
    return ax


def legend(
    ax: Axes, handles: Sequence[Any], labels: Sequence[Any], title: Any = None, **options: Any
) -> None:
    """A legend that shows labels as typed. matplotlib would hide "_a" and typeset "$a$"."""
    box = ax.legend(handles, ["."] * len(labels), title=None if title is None else ".", **options)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=str(label), **LITERAL)
    if title is not None:
        box.get_title().set(text=str(title), **LITERAL)


def column_name(model: Any, column: int) -> str:
    names = getattr(model, "feature_names_in_", None)
    return f"column {column}" if names is None else str(names[column])


def some_rows(n: int, most: int) -> Any:
    """All of n rows in order, or a fixed sample of `most` of them."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, False))
