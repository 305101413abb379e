"""Ready constraints for `ScaledGPLVM.solve_pose`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from kernfold._validation import Array
from kernfold.motion._features import MotionFeatures
from kernfold.motion._skeleton import Skeleton, in_order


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
        self._relative = relative_to is not None
        if relative_to is not None:
            self._joints += self._skeleton.index(relative_to)
        self._names = features.get_feature_names_out().tolist()
        self._rest = features.mean_pose_
        self._posed = ~np.isin(features.channels_, features.travel_)
        self._channels = features.channels_[self._posed]
        self._kinematics = self._skeleton._kinematics()

    def __call__(self, row: ArrayLike) -> Array:
        """Return the joints' coordinates, of shape (3 * n_joints,)."""
        return self._linearise(row)[0]

    def jacobian(self, row: ArrayLike) -> Array:
        """Return their derivatives, of shape (3 * n_joints, n_features)."""
        by_channels = self._linearise(row)[1]
        J = np.zeros((len(by_channels), len(self._posed)))
        J[:, self._posed] = by_channels[:, self._channels]
        return J

    def _of_rows(self, rows: Array) -> Array:
        poses = np.tile(self._rest, (len(rows), 1))
        poses[:, self._channels] = rows[:, self._posed]
        ends = self._kinematics.positions(poses).reshape(len(rows), -1, 3)[:, self._joints]
        return (ends[:, :-1] - ends[:, -1:] if self._relative else ends).reshape(len(rows), -1)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_kinematics": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _kinematics=state["_skeleton"]._kinematics())

    def _linearise(self, row: ArrayLike) -> tuple[Array, Array]:
        row = in_order(row, self._names) if hasattr(row, "iloc") else np.asarray(row)
        if row.shape != self._posed.shape:
            raise ValueError(f"Give one row of {len(self._posed)} features; got shape {row.shape}.")
        pose = self._rest.copy()
        pose[self._channels] = row[self._posed]
        ends, J = self._kinematics.linearise(pose, self._joints)
        if not self._relative:
            return ends, J
        count = len(self._joints) - 1
        return ends[:-3] - np.tile(ends[-3:], count), J[:-3] - np.tile(J[-3:], (count, 1))
