"""Turn motions into rows that a model can learn, and back."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array

from kernfold._columns import in_order
from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._validation import Array, atomic_fit, is_usable, plain_table, require_fitted
from kernfold.motion._motion import Motion

# In degrees, or longest bones. Capture software writes errors of about 1e-14 into locked channels.
_STILL = 1e-8


class MotionFeatures(TransformerMixin, BaseEstimator):
    """Map motions to model features, and features back to a playable motion.

    The root's travel becomes its step to the next frame, so that a pose looks the same wherever it
    happens. Angles are made continuous and stay in degrees. Constant channels are dropped. NaNs
    pass through, for a model to fill.

    Parameters
    ----------
    up : {"x", "y", "z"} or None, default="y"
        The vertical axis. The root's height stays a height, so that a long forecast cannot drift
        off the floor. With None all three of the root's coordinates become steps.
    exclude : sequence of str, default=()
        Bones to leave out and hold at their mean, such as poorly tracked fingers and toes.

    Attributes
    ----------
    skeleton_ : Skeleton
        That of the first motion. The others need the same channels, not the same bone lengths.
    channels_ : ndarray of shape (n_features,)
        The channel that each feature comes from.
    mean_pose_ : ndarray of shape (n_channels,)
        Each channel's mean, with the root's travel at zero.
    lengths_ : ndarray of shape (n_motions,)
        The frames in each fitted motion, as `GPDM.fit` takes them.
    """

    def __init__(self, up: str | None = "y", exclude: Sequence[str] = ()) -> None:
        self.up = up
        self.exclude = exclude

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = True
        return tags

    @atomic_fit
    def fit(self, X: Motion | Sequence[Motion], y: None = None) -> Self:
        """Find the channels that vary in one motion or a list of them."""
        if self.up not in ("x", "y", "z", None):
            raise ValueError(f"up must be 'x', 'y', 'z' or None; got {self.up!r}.")
        motions = _as_list(X)
        self.skeleton_ = skeleton = motions[0].skeleton
        travel = [f"root.t{axis}" for axis in "xyz" if axis != self.up]
        self.travel_ = np.flatnonzero([name in travel for name in skeleton.channels])
        self.frame_step_ = next((m.frame_step for m in motions if len(m) > 1), 1)
        self.frame_rate_ = motions[0].frame_rate
        self.lengths_ = np.array([len(motion) for motion in motions])

        first = self._first_values(motions)
        self.start_ = first[self.travel_]
        rows = self._describe(motions, range(len(first)), first)
        self.mean_pose_ = rows.sum(axis=0) / len(rows)
        if (gapped := np.isnan(self.mean_pose_)).any():
            counts = np.maximum((~np.isnan(rows[:, gapped])).sum(axis=0), 1)
            self.mean_pose_[gapped] = np.nansum(rows[:, gapped], axis=0) / counts
        least = _STILL * np.where(skeleton.is_angle, 1, np.abs(skeleton.lengths).max() or 1)
        varies = np.fmax.reduce(rows) - np.fmin.reduce(rows) > least
        varies[self.travel_] |= (np.abs(self.mean_pose_) > least)[self.travel_]  # A steady glide.
        self.mean_pose_[self.travel_] = 0
        kept = np.ones(len(skeleton.names), dtype=bool)
        kept[skeleton.index(self.exclude)] = False
        self.channels_ = np.flatnonzero(varies & kept.repeat(skeleton._widths))
        if not len(self.channels_):
            raise ValueError("No channel varies in these motions, so there is nothing to model.")
        return self

    def transform(self, X: Motion | Sequence[Motion]) -> Array:
        """Return one row for each frame; several motions are stacked in order."""
        self._check_fitted()
        motions = _as_list(X)
        self._check_channels(motions)
        return self._describe(motions, self.channels_.tolist(), self.mean_pose_)

    def inverse_transform(
        self, X: ArrayLike, *, like: Motion | None = None, after: Motion | None = None
    ) -> Motion:
        """Return the motion that rows of features describe, as one sequence.

        By default it has the skeleton and the starting place of the first fitted motion.

        Parameters
        ----------
        X : array-like of shape (n_frames, n_features) or (n_features,)
        like : Motion, optional
            The motion that `X` came from, as when mending it. The result has its skeleton and
            frame numbers, and its travel and dropped channels wherever they are known.
        after : Motion, optional
            The motion that `X` continues. The result has its skeleton, and starts one step after
            its last frame.
        """
        self._check_fitted()
        rows = self._check_rows(X)
        if like is not None and after is not None:
            raise ValueError("Give like or after, not both.")
        require_memory(
            len(rows) * len(self.mean_pose_), f"A motion of {len(rows):,} frames", "Give fewer."
        )
        restore = self._map(self.channels_.tolist(), self.mean_pose_).restore
        if like is not None:
            return self._fill(like, rows, restore)
        counts = self.frame_step_ * np.arange(len(rows))
        if after is None:
            values = restore(rows, np.empty(0), self.start_)
            return Motion._of(self.skeleton_, values, 1 + counts, self.frame_rate_)
        self._check_channels([after])
        if np.isnan(place := after.values[-1, self.travel_]).any():
            raise ValueError("The root's position is missing in the last frame of `after`.")
        pose = self.mean_pose_.copy()
        pose[self.channels_] = rows[0]
        values = restore(rows, np.empty(0), place + pose[self.travel_])
        frames = after.frames[-1] + self.frame_step_ + counts
        return Motion._of(after.skeleton, values, frames, after.frame_rate)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return names such as "lfemur.rx" and "root.tz.step"."""
        self._check_fitted()
        names = np.array(self.skeleton_.channels, dtype=object)
        names[self.travel_] += ".step"
        return names[self.channels_]

    def _check_fitted(self) -> None:
        require_fitted(self, "channels_")

    def _check_rows(self, X: ArrayLike) -> Array:
        if hasattr(X, "iloc"):
            X = in_order(X, self.get_feature_names_out().tolist())
        rows = plain_table(X := np.atleast_2d(X))
        if rows is None or not is_usable(rows, allow_nan=True):
            rows = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan")
        if rows.shape[1] != len(self.channels_):
            raise ValueError(
                f"X has {rows.shape[1]} features, but there are {len(self.channels_)}."
            )
        return np.ascontiguousarray(rows)

    def _check_channels(self, motions: list[Motion]) -> None:
        for motion in _as_list(motions):
            if motion.channels != self.skeleton_.channels:
                odd = sorted(set(motion.channels) ^ set(self.skeleton_.channels))
                raise ValueError(
                    "Every motion needs the channels of the first one fitted, in the same order; "
                    f"{', '.join(odd) or 'their order'} differ."
                )

    def _first_values(self, motions: list[Motion]) -> Array:
        self._check_channels(motions)
        first = motions[0].values[0].copy()
        for motion in motions:
            if (lost := np.flatnonzero(np.isnan(first))).size:
                first[lost] = motion.values[np.isnan(motion.values[:, lost]).argmin(axis=0), lost]
        return np.where(np.isnan(first), 0, first)

    def _map(self, kept: Sequence[int], reference: Array) -> Any:
        return core.FeatureMap(self.skeleton_._layout, self.travel_.tolist(), kept, reference)

    def _spans(self, motion: Motion) -> Array:
        """Steps are for each `frame_step_` frames, so uneven frames still give a true velocity."""
        return (motion.frames[1:] - motion.frames[:-1]) / self.frame_step_

    def _describe(self, motions: list[Motion], kept: Sequence[int], reference: Array) -> Array:
        """These channels, with steps for travel and with angles near those of `reference`."""
        n = sum(map(len, motions))
        require_memory(2 * n * len(reference), f"Describing {n:,} frames", "Give fewer at a time.")
        describe = self._map(kept, reference).describe
        parts = [describe(motion.values, self._spans(motion)) for motion in motions]
        return parts[0] if len(parts) == 1 else np.vstack(parts)

    def _fill(self, like: Motion, rows: Array, restore: Any) -> Motion:
        self._check_channels([like])
        if len(like) != len(rows):
            raise ValueError(f"like has {len(like)} frames, but X has {len(rows)} rows.")
        values = restore(rows, self._spans(like), np.zeros(len(self.travel_)))
        dropped = np.setdiff1d(np.arange(values.shape[1]), self.channels_)
        for channel in np.union1d(self.travel_, dropped):
            # Across a gap, spread the miss evenly so that the path meets the far side.
            known = like.values[:, channel]
            if (seen := ~np.isnan(known)).any():
                misses = (known - values[:, channel])[seen]
                bent = values[:, channel] + np.interp(like.frames, like.frames[seen], misses)
                values[:, channel] = np.where(seen, known, bent)
        return Motion._of(like.skeleton, values, like.frames.copy(), like.frame_rate)


def _as_list(X: Motion | Sequence[Motion]) -> list[Motion]:
    motions = [X] if isinstance(X, Motion) else list(X)
    if not motions or not all(isinstance(motion, Motion) for motion in motions):
        raise TypeError("Expected a Motion, as read_motion returns, or a list of them.")
    return motions
