"""A tree of bones, and where a pose puts them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kernfold._columns import in_order
from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._validation import Array, Cached

FREEDOMS = ("tx", "ty", "tz", "rx", "ry", "rz", "l")  # In the order of the core's Freedom.


def same_fields(a: Any, b: Any) -> bool:
    """Equality for dataclasses that hold arrays. A NaN equals a NaN."""

    def same(x: Any, y: Any) -> bool:
        return np.array_equal(x, y, equal_nan=True) if isinstance(x, np.ndarray) else x == y

    return type(a) is type(b) and all(
        same(getattr(a, field.name), getattr(b, field.name)) for field in fields(a)
    )


@dataclass(frozen=True, eq=False, repr=False)
class Skeleton(Cached):
    """The bones that a motion moves, as `read_skeleton` returns them.

    A joint is the far end of a bone and goes by that bone's name, so "ltibia" is the left ankle.
    Angles are in degrees. Lengths are the file's own numbers; positions are those times
    `length_unit`.

    Attributes
    ----------
    names : tuple of str
        In lower case. The first is "root", a bone of no length. Parents precede their children.
    parents : tuple of int
        The index of each bone's parent; -1 for the root.
    directions : ndarray of shape (n_bones, 3)
        Unit vectors in the rest pose.
    lengths : ndarray of shape (n_bones,)
    axes : ndarray of shape (n_bones, 3, 3)
        The columns are each bone's own axes in the rest pose. The root's turn the whole motion.
    freedoms : tuple of tuple of str
        Each bone's channels, from "tx", "ty", "tz", "rx", "ry", "rz" and "l" (its length).
    limits : ndarray of shape (n_channels, 2)
        Each channel's range. It is advice for animators, and nothing here enforces it.
    origin : ndarray of shape (3,)
        Where the root stands when its channels are zero.
    length_unit : float
    radians : bool
        Whether the file gave angles in radians, as its motion files then do by default.
    """

    names: tuple[str, ...]
    parents: tuple[int, ...]
    directions: Array
    lengths: Array
    axes: Array
    freedoms: tuple[tuple[str, ...], ...]
    limits: Array
    origin: Array
    length_unit: float = 1.0
    radians: bool = False

    __eq__ = same_fields

    def __repr__(self) -> str:
        return f"<Skeleton of {len(self.names)} bones with {len(self.limits)} channels>"

    @cached_property
    def channels(self) -> tuple[str, ...]:
        """The name of each value in a pose, such as "lfemur.rx"."""
        return tuple(
            f"{name}.{freedom}"
            for name, freedoms in zip(self.names, self.freedoms, strict=True)
            for freedom in freedoms
        )

    @property
    def is_angle(self) -> NDArray[np.bool_]:
        """Which channels are rotations."""
        return np.array([freedom[0] == "r" for own in self.freedoms for freedom in own], dtype=bool)

    def index(self, names: str | Sequence[str]) -> list[int]:
        """The indices of bones, named in any letter case."""
        return [*map(self._indices.__getitem__, (names,) if isinstance(names, str) else names)]

    def positions(self, poses: ArrayLike) -> Array:
        """Every joint's position, (..., n_bones, 3), for poses of shape (..., n_channels).

        A NaN in a pose gives NaN for the joints that depend on it.
        """
        poses = self._check(poses)
        count = math.prod(poses.shape[:-1])
        require_memory(3 * count * len(self.names), f"Placing {count:,} poses", "Give fewer.")
        ends = self._kinematics().positions(poses.reshape(count, poses.shape[-1]))
        return ends.reshape(*poses.shape[:-1], len(self.names), 3)

    def jacobian(self, pose: ArrayLike, joints: str | Sequence[str] | None = None) -> Array:
        """Derivatives of joints' positions by one pose's channels: (n_joints, 3, n_channels)."""
        pose = self._check(pose)
        if pose.ndim != 1:
            raise ValueError(f"Give one pose, as a vector; got shape {pose.shape}.")
        indices = self.index(self.names if joints is None else joints)
        return self._kinematics().jacobian(pose, indices).reshape(len(indices), 3, len(pose))

    def _check(self, poses: ArrayLike) -> Array:
        if hasattr(poses, "iloc"):
            poses = in_order(poses, self.channels)
        poses = np.ascontiguousarray(poses, dtype=np.float64)
        if poses.shape[-1] != len(self.limits):
            raise ValueError(
                f"A pose of this skeleton has {len(self.limits)} channels; got shape {poses.shape}."
                " Turn model features into a motion with MotionFeatures.inverse_transform."
            )
        if np.isinf(poses).any():
            raise ValueError("A pose contains infinity.")
        return poses

    def _kinematics(self) -> Any:
        geometry = np.column_stack([self.axes.reshape(-1, 9), self.directions, self.lengths])
        return core.Kinematics(self.parents, geometry, self._codes, self.origin, self.length_unit)

    @cached_property
    def _codes(self) -> list[list[int]]:
        return [[FREEDOMS.index(freedom) for freedom in own] for own in self.freedoms]

    @cached_property
    def _widths(self) -> list[int]:
        return [len(own) for own in self.freedoms]

    @cached_property
    def _indices(self) -> "_Indices":
        return _Indices((name, index) for index, name in enumerate(self.names))

    @cached_property
    def _layout(self) -> Any:
        """For what asks only which channel is which: the lengths may be altered later."""
        return self._kinematics()


class _Indices(dict[str, int]):
    def __missing__(self, name: Any) -> int:
        if (index := self.get(str(name).lower())) is None:
            raise ValueError(f"No bone is named {name!r}. Choose from {', '.join(self)}.")
        return index
