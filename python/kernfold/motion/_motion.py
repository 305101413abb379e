"""A skeleton's poses over time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._validation import Array
from kernfold.motion._skeleton import Skeleton, same_fields


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Motion:
    """Poses of a skeleton, one a frame. Index it like an array: `motion[::4]` is a Motion too.

    Parameters
    ----------
    skeleton : Skeleton
    values : array-like of shape (n_frames, n_channels)
        In the order of `skeleton.channels`, with angles in degrees. NaN marks a lost value.
    frames : array-like of shape (n_frames,), optional
        Increasing frame numbers. By default they count from 1.
    frame_rate : float, optional
        Frame numbers a second, where known. Few AMC files state it.
    """

    skeleton: Skeleton
    values: Array
    frames: NDArray[np.int64]
    frame_rate: float | None

    def __init__(
        self,
        skeleton: Skeleton,
        values: ArrayLike,
        frames: ArrayLike | None = None,
        frame_rate: float | None = None,
    ) -> None:
        values = skeleton._check(values).copy()
        if values.ndim != 2 or not len(values):
            raise ValueError(
                f"A motion needs one or more frames in rows; got shape {values.shape}."
            )
        frames = np.arange(1, len(values) + 1) if frames is None else np.asarray(frames)
        if frames.shape != (len(values),) or frames.dtype.kind not in "iu":
            raise ValueError(f"frames must be {len(values)} integers, one for each row of values.")
        if (frames[1:] <= frames[:-1]).any():
            raise ValueError("Frame numbers must increase.")
        if frame_rate is not None and not 0 < frame_rate < np.inf:
            raise ValueError(f"frame_rate must be a positive number or None; got {frame_rate}.")
        if int(frames[-1]) >= 2**63 or int(frames[-1]) - int(frames[0]) >= 2**63:
            raise ValueError("Frame numbers, and their differences, must be below 2**63.")
        frames = frames.astype(np.int64)
        vars(self).update(skeleton=skeleton, values=values, frames=frames, frame_rate=frame_rate)

    @classmethod
    def _of(cls, skeleton: Skeleton, values: Array, frames: Any, frame_rate: Any) -> "Motion":
        """Take over new arrays that are known to be right, with no check or copy."""
        motion = object.__new__(cls)
        vars(motion).update(skeleton=skeleton, values=values, frames=frames, frame_rate=frame_rate)
        return motion

    __eq__ = same_fields

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Motion":
        rows = np.atleast_1d(np.arange(len(self))[rows])
        return Motion(self.skeleton, self.values[rows], self.frames[rows], self.frame_rate)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return (
            f"<Motion of {len(self)} frames ({self.frames[0]} to {self.frames[-1]}) "
            f"and {self.values.shape[1]} channels>"
        )

    @property
    def channels(self) -> tuple[str, ...]:
        """The name of each column of `values`."""
        return self.skeleton.channels

    @property
    def frame_step(self) -> int:
        """The largest step in frame numbers that reaches every frame."""
        frames = self.frames
        if len(frames) == 1 or frames.item(-1) - frames.item(-2) == 1:
            return 1
        return int(np.gcd.reduce(frames[1:] - frames[:-1]))

    def positions(self) -> Array:
        """Every joint's position in every frame, of shape (n_frames, n_bones, 3)."""
        return self.skeleton.positions(self.values)

    def with_gaps(self) -> "Motion":
        """This motion with a row of NaN for each frame that its numbers skip, ready to mend."""
        frames, step = self.frames, self.frame_step
        count = (frames.item(-1) - frames.item(0)) // step + 1
        if count > len(frames):
            require_memory(
                count * (self.values.shape[1] + 1),
                f"A motion of {count:,} frames",
                "Check its frame numbers.",
            )
        values, frames = core.spread_frames(self.values, frames, step)
        return self._of(self.skeleton, values, frames, self.frame_rate)
