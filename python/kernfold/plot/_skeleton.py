"""Stick figures, still and moving."""

from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from kernfold._validation import Array
from kernfold.motion import Motion, Skeleton
from kernfold.plot._style import BLUE, ORANGE, axes_or_new


class Figure:
    """Bones seen along one axis. Bones named with an "l" that have an "r" twin are orange."""

    def __init__(self, ax: Axes, bones: Skeleton, view: str) -> None:
        if len(view) != 2 or len(set(view) & set("xyz")) != 2:
            raise ValueError(f'view must be two of "x", "y" and "z", such as "zy"; got {view!r}.')
        self._ax, self._parents, self.view = (
            ax,
            list(bones.parents[1:]),
            ["xyz".index(a) for a in view],
        )
        left = [name[0] == "l" and f"r{name[1:]}" in bones.names for name in bones.names[1:]]
        colours = np.where(left, ORANGE, BLUE).tolist()
        self.lines = LineCollection([], colors=colours, linewidths=2.5, capstyle="round")
        ax.add_collection(self.lines)
        ax.set(xlabel=view[0], ylabel=view[1], aspect="equal")

    def pose(self, positions: Array) -> None:
        joints = positions[:, self.view]
        self.lines.set_segments(list(np.stack([joints[self._parents], joints[1:]], axis=1)))

    def frame(self, positions: Array) -> None:
        """Set limits that hold all these positions (..., 3)."""
        joints = positions.reshape(-1, 3)[:, self.view]
        if np.isnan(joints).any(axis=1).all():
            raise ValueError("Every joint's position is missing, so there is nothing to draw.")
        low, high = np.nanmin(joints, axis=0), np.nanmax(joints, axis=0)
        size = (high - low).max() or 1.0
        middle, reach = (low + high) / 2, np.maximum(high - low, 0.6 * size) / 2 + 0.08 * size
        self._ax.set(
            xlim=middle[0] + reach[0] * np.r_[-1, 1], ylim=middle[1] + reach[1] * np.r_[-1, 1]
        )


def skeleton(motion: Motion, frames: Any = 0, *, view: str = "zy", ax: Axes | None = None) -> Axes:
    """Draw poses of a motion as stick figures.

    Parameters
    ----------
    motion : Motion
    frames : int, slice or sequence of int, default=0
        Positions in the motion, from 0. Earlier ones are fainter.
    view : str, default="zy"
        The axes to show, across and up. The default sees a CMU walk along z from the side.
    ax : Axes, optional
    """
    positions, ax = motion[frames].positions(), axes_or_new(ax)
    for joints, alpha in zip(positions, np.linspace(1, 0.35, len(positions))[::-1], strict=True):
        figure = Figure(ax, motion.skeleton, view)
        figure.pose(joints)
        figure.lines.set_alpha(alpha)
    figure.frame(positions)
    return ax


def animation(
    motion: Motion,
    *,
    fps: float = 30,
    view: str = "zy",
    latents: Any = None,
    latent_ax: Axes | None = None,
    ax: Axes | None = None,
) -> FuncAnimation:
    """Animate a motion, with the camera following it. Keep the result, or the animation stops.

    Parameters
    ----------
    motion : Motion
    fps : float, default=30
        Poses shown each second.
    view : str, default="zy"
        As for `skeleton`.
    latents : array-like of shape (n_frames, n_components), optional
        A path to trace on `latent_ax` in step with the motion, such as over `embedding`.
    latent_ax, ax : Axes, optional
        Of one figure.

    Returns
    -------
    matplotlib.animation.FuncAnimation
        Call its `save` to write a GIF, or its `to_jshtml` in a notebook.
    """
    if (latents is None) != (latent_ax is None) or not (
        latents is None or len(latents) == len(motion)
    ):
        raise ValueError(
            "Give both latent_ax and latents, with one row for each frame, or neither."
        )
    positions, ax = motion.positions(), axes_or_new(ax)
    figure = Figure(ax, motion.skeleton, view)
    across, following = figure.view[0], positions.copy()
    following[..., across] -= positions[:, :1, across]
    figure.frame(following)
    limits = np.array(ax.get_xlim())
    if latent_ax is not None:
        (trace,) = latent_ax.plot([], [], "o-", color=ORANGE, markevery=[-1], mec="k", zorder=4)

    def show(frame: int) -> list[Any]:
        figure.pose(positions[frame])
        if np.isfinite(place := positions[frame, 0, across]):
            ax.set_xlim(*(limits + place))
        if latent_ax is not None:
            trace.set_data(*np.asarray(latents)[max(0, frame - 20) : frame + 1, :2].T)
        return []

    canvas: Any = ax.figure
    return FuncAnimation(canvas, show, len(motion), interval=1000 / fps)
