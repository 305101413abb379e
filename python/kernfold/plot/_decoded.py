"""What a latent model decodes: over a grid, or wherever the pointer is."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kernfold._validation import Array
from kernfold.motion import MotionFeatures
from kernfold.plot._embedding import Plane, embedding
from kernfold.plot._skeleton import Figure
from kernfold.plot._style import (
    BLUE,
    LITERAL,
    ORANGE,
    axes_or_new,
    column_name,
    pair_or_new,
    some_rows,
)

Show = Callable[[Array, Array], None]


def decoded_grid(
    model: Any,
    shape: tuple[int, int] | None = None,
    *,
    cells: int = 10,
    dimensions: Sequence[int] = (0, 1),
    ax: Axes | None = None,
) -> Axes:
    """Draw the row that the model decodes at each point of a grid over the latent plane.

    Parameters
    ----------
    model : fitted latent model
    shape : (height, width), optional
        Draws each row as an image of this shape. By default it is a small curve over its columns.
    cells : int, default=10
        Along each side.
    dimensions : pair of int, default=(0, 1)
        The others follow the nearest training row.
    ax : Axes, optional
    """
    plane = Plane(model, dimensions)
    _check_shape(model, shape)
    if cells < 2:
        raise ValueError(f"cells must be at least 2; got {cells}.")
    centres = plane.grid(cells)
    rows = model.inverse_transform(plane.lift(centres))
    ax, step = axes_or_new(ax), (plane.high - plane.low) / (cells - 1)
    low, high = plane.low - step / 2, plane.high + step / 2
    if shape is None:
        heights = (rows - rows.min()) / (np.ptp(rows) or 1.0) - 0.5
        across = centres[:, :1] + 0.85 * step[0] * np.linspace(-0.5, 0.5, rows.shape[1])
        ax.plot(across.T, (centres[:, 1:] + 0.85 * step[1] * heights).T, color=BLUE, lw=0.8)
    else:
        tiles = rows.reshape(cells, cells, *shape)[::-1]
        tiles = np.pad(tiles, [(0, 0), (0, 0), (1, 0), (0, 1)], constant_values=np.nan)
        mosaic = tiles.swapaxes(1, 2).reshape(cells * (shape[0] + 1), -1)
        extent = (low[0], high[0], low[1], high[1])
        ax.imshow(mosaic, "Greys", extent=extent, aspect="auto", clim=_data_range(model, plane))
    plane.label(ax)
    return ax


def explorer(
    model: Any,
    y: Any = None,
    *,
    shape: tuple[int, int] | None = None,
    features: MotionFeatures | None = None,
    dimensions: Sequence[int] = (0, 1),
    ax: Sequence[Axes] | None = None,
) -> Any:
    """Move the pointer over the embedding to see what is decoded there, and how uncertain it is.

    It needs an interactive matplotlib: call `plt.show()` in a script, or in a notebook install
    ipympl and run `%matplotlib widget` first.

    Parameters
    ----------
    model : fitted latent model
    y : array-like of shape (n_samples,), optional
        Colours the points, as in `embedding`.
    shape : (height, width), optional
        Shows each row as an image of this shape.
    features : fitted MotionFeatures, optional
        Shows each row as a pose. With neither, it is a curve with a band of two deviations.
    dimensions : pair of int, default=(0, 1)
    ax : pair of Axes, optional

    Returns
    -------
    pair of Axes
    """
    plane = Plane(model, dimensions)
    _check_shape(model, shape)
    plane_ax, row_ax = axes = pair_or_new(ax)
    embedding(model, y, dimensions=dimensions, ax=plane_ax)
    (pointer,) = plane_ax.plot([], [], "+", color="k", markersize=16, zorder=5)
    if features is not None:
        show = _show_pose(row_ax, features, _training_rows(model, plane))
    elif shape is not None:
        image = row_ax.imshow(np.zeros(shape), "Greys", clim=_data_range(model, plane))
        row_ax.set(xlabel="pixel column", ylabel="pixel row")
        show = lambda mean, std: image.set_data(mean.reshape(shape))  # noqa: E731
    else:
        show = _show_curve(row_ax, model, _data_range(model, plane))

    def move_to(point: Array) -> None:
        mean, std = model.inverse_transform(plane.lift(point[np.newaxis]), return_std=True)
        show(mean[0], std[0])
        pointer.set_data(point[:1], point[1:])
        row_ax.set_title(f"standard deviation {np.hypot.reduce(std[0]) / np.sqrt(std.size):.3g}")

    def on_move(event: Any) -> None:
        if event.inaxes is plane_ax:
            move_to(np.array([event.xdata, event.ydata]))
            event.canvas.draw_idle()

    move_to(plane.points[0])
    plane_ax.figure.canvas.mpl_connect("motion_notify_event", on_move)
    return axes


def _check_shape(model: Any, shape: tuple[int, int] | None) -> None:
    if not hasattr(model, "inverse_transform"):
        raise TypeError(f"This {type(model).__name__} cannot decode latents.")
    if shape is not None and (len(shape) != 2 or np.prod(shape) != model.n_features_in_):
        raise ValueError(
            f"shape must be two numbers whose product is {model.n_features_in_}; got {shape}."
        )


def _training_rows(model: Any, plane: Plane) -> Array:
    return model.inverse_transform(plane.latents[some_rows(len(plane.latents), 300)])


def _data_range(model: Any, plane: Plane) -> tuple[float, float]:
    low, high = np.quantile(_training_rows(model, plane), [0.002, 0.998])
    return low, high


def _show_curve(ax: Axes, model: Any, limits: tuple[float, float]) -> Show:
    columns = np.arange(model.n_features_in_)
    band = ax.fill_between(
        columns, 0, 0, color=ORANGE, alpha=0.4, lw=0, label="2 standard deviations"
    )
    (line,) = ax.plot(columns, columns, ".-", color=BLUE, label="mean")
    margin = 0.25 * (limits[1] - limits[0])
    ax.set(xlabel="column", ylabel="value", ylim=(limits[0] - margin, limits[1] + margin))
    if hasattr(model, "feature_names_in_") and len(columns) <= 30:
        ax.set_xticks(columns, [column_name(model, j) for j in columns], rotation=90, **LITERAL)
    ax.legend(loc="upper right")

    def show(mean: Array, std: Array) -> None:
        line.set_ydata(mean)
        band.set_verts(
            [np.r_[np.c_[columns, mean - 2 * std], np.c_[columns, mean + 2 * std][::-1]]]
        )

    return show


def _show_pose(ax: Axes, features: MotionFeatures, rows: Array) -> Show:
    def positions(row: Array) -> Array:
        return features.inverse_transform(row).positions()[0]

    figure = Figure(ax, features.skeleton_, "zy")
    figure.frame(np.array([positions(row) for row in rows[:: 1 + len(rows) // 30]]))
    return lambda mean, std: figure.pose(positions(mean))
