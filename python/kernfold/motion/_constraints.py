"""Ready constraints for `ScaledGPLVM.solve_pose`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from kernfold._columns import in_order
from kernfold._native import core
from kernfold._validation import Array
from kernfold.motion._features import MotionFeatures
from kernfold.motion._skeleton import Skeleton


class JointPositions:
    """The positions of some joints, as a function of one row of features.

    Features hold no travel, so the root stands above the skeleton's origin. For a frame of a
    motion, call the constraint on that frame's features to get a target in those terms.

    Parameters
    ----------
    features : MotionFeatures
        The fitted transformer that made the model's data.
    joints : str or sequence of str
        Bones whose far ends are placed. The result has x, y and z for each in turn.
    relative_to : str, optional
        Measure from this joint, such as "root".
    skeleton : Skeleton, optional
        Pose a body with other bone lengths than `features.skeleton_`.
    """

    def __init__(
        self,
        features: MotionFeatures,
        joints: str | Sequence[str],
        *,
        relative_to: str | None = None,
        skeleton: Skeleton | None = None,
    ) -> None:
        check_is_fitted(features)
        self._skeleton = skeleton or features.skeleton_
        if self._skeleton.channels != features.skeleton_.channels:
            raise ValueError(
                "The skeleton must have the channels that the features were fitted on."
            )
        self._joints = self._skeleton.index(joints)
        if not self._joints:
            raise ValueError("Name at least one joint.")
        (self._origin,) = [-1] if relative_to is None else self._skeleton.index(relative_to)
        self._names = features.get_feature_names_out().tolist()
        self._rest = features.mean_pose_
        travels = np.isin(features.channels_, features.travel_)
        self._channels = np.where(travels, -1, features.channels_).tolist()

    def __call__(self, row: ArrayLike) -> Array:
        """Return the joints' coordinates, of shape (3 * n_joints,)."""
        return self._map.values(self._check(row)[np.newaxis])[0]

    def jacobian(self, row: ArrayLike) -> Array:
        """Return their derivatives, of shape (3 * n_joints, n_features)."""
        return self._map.jacobian(self._check(row))

    def _of_rows(self, rows: Array) -> Array:
        return self._map.values(rows)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_map"}

    @cached_property
    def _map(self) -> Any:
        skeleton = self._skeleton._kinematics()
        return core.JointMap(skeleton, self._rest, self._channels, self._joints, self._origin)

    def _check(self, row: ArrayLike) -> Array:
        if hasattr(row, "iloc"):
            row = in_order(row, self._names)
        row = np.ascontiguousarray(row, dtype=np.float64)
        if row.shape != (len(self._names),):
            raise ValueError(f"Give one row of {len(self._names)} features; got shape {row.shape}.")
        return row
