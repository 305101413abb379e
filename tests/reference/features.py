"""Plain NumPy from a motion's channels to features, and back."""

import numpy as np

from kernfold.motion import Motion


def continuous(values, skeleton, reference):
    """The same poses with no jumps in their angles, which lie as near `reference` as they can."""
    values, is_angle = values.copy(), skeleton.is_angle
    bones = np.repeat(np.arange(len(skeleton.names)), [len(own) for own in skeleton.freedoms])
    for bone in np.flatnonzero(np.bincount(bones[is_angle]) == 3):
        columns = np.flatnonzero(is_angle & (bones == bone))
        cells = np.argwhere(~np.isnan(values[:, columns]).any(axis=1)), columns
        values[cells] = _unswap(values[cells], reference[columns])
    angles = values[:, is_angle]
    values[:, is_angle] = angles - 360 * _count_turns(angles, reference[is_angle])
    return values


def _swapped(triples):
    return 180 + triples * [1, -1, 1]


def _distance(a, b):
    return np.abs(a - b - 360 * np.rint((a - b) / 360)).sum(axis=-1)


def _unswap(triples, reference):
    if not len(triples):
        return triples
    other = _swapped(triples)
    jumps = _distance(other[1:], triples[:-1]) < _distance(triples[1:], triples[:-1])
    swap = np.r_[0, jumps.cumsum() % 2].astype(bool)[:, np.newaxis]
    choices = np.where(swap, other, triples), np.where(swap, triples, other)
    return min(choices, key=lambda choice: _distance(choice, reference).sum())


def _count_turns(angles, reference):
    """The whole turns to take from each angle. A gap is bridged the short way round."""
    seen = ~np.isnan(angles)
    latest = np.maximum.accumulate(np.where(seen, np.arange(len(angles))[:, np.newaxis], 0))
    held = np.take_along_axis(angles, latest, axis=0)
    turns = np.nancumsum(np.rint(np.diff(held, axis=0, prepend=held[:1]) / 360), axis=0)
    offsets = np.nansum(angles - 360 * turns - reference, axis=0) / np.maximum(seen.sum(axis=0), 1)
    return turns + np.rint(offsets / 360)


def describe(motion, travel, reference):
    values = continuous(motion.values, motion.skeleton, reference)
    steps = np.diff(values[:, travel], axis=0)
    values[:, travel] = np.vstack([steps, steps[-1]]) if len(steps) else np.nan
    return values


def fit(motion, travel):
    """The mean pose, and the channels that vary."""
    rows = describe(motion, travel, motion.values[0])
    return rows.mean(axis=0), np.flatnonzero(np.ptp(rows, axis=0) > 1e-8)


def restore(features, X):
    values = np.tile(features.mean_pose_, (len(X), 1))
    values[:, features.channels_] = X
    steps = values[:, features.travel_]
    values[:, features.travel_] = features.start_ + np.cumsum(steps, axis=0) - steps
    return Motion(features.skeleton_, values)


def with_gaps(motion):
    step = max(np.gcd.reduce(np.diff(motion.frames)), 1)
    frames = np.arange(motion.frames[0], motion.frames[-1] + 1, step)
    values = np.full((len(frames), motion.values.shape[1]), np.nan)
    values[(motion.frames - frames[0]) // step] = motion.values
    return Motion(motion.skeleton, values, frames)
