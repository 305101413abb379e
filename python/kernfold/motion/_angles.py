"""Make Euler angles continuous, within a motion and between motions."""

import numpy as np

from kernfold._validation import Array
from kernfold.motion._skeleton import Skeleton


def continuous(values: Array, skeleton: Skeleton, reference: Array) -> Array:
    """The same poses with no jumps in their angles, which lie as near `reference` as they can.

    A rotation has many Euler angles: each may gain whole turns, and a bone with three may swap
    (a, b, c) for (a + 180, 180 - b, c + 180). Capture software moves between them freely.
    """
    values, is_angle = values.copy(), skeleton.is_angle
    bones = np.repeat(np.arange(len(skeleton.names)), [len(own) for own in skeleton.freedoms])
    for bone in np.flatnonzero(np.bincount(bones[is_angle]) == 3):
        columns = np.flatnonzero(is_angle & (bones == bone))
        cells = np.argwhere(~np.isnan(values[:, columns]).any(axis=1)), columns
        values[cells] = _unswap(values[cells], reference[columns])
    angles = values[:, is_angle]
    values[:, is_angle] = angles - 360 * _count_turns(angles, reference[is_angle])
    return values


def _swapped(triples: Array) -> Array:
    return 180 + triples * [1, -1, 1]


def _distance(a: Array, b: Array) -> Array:
    return np.abs(a - b - 360 * np.rint((a - b) / 360)).sum(axis=-1)


def _unswap(triples: Array, reference: Array) -> Array:
    if not len(triples):
        return triples
    other = _swapped(triples)
    jumps = _distance(other[1:], triples[:-1]) < _distance(triples[1:], triples[:-1])
    swap = np.r_[0, jumps.cumsum() % 2].astype(bool)[:, np.newaxis]
    choices = np.where(swap, other, triples), np.where(swap, triples, other)
    return min(choices, key=lambda choice: _distance(choice, reference).sum())


def _count_turns(angles: Array, reference: Array) -> Array:
    """The whole turns to take from each angle. A gap is bridged the short way round."""
    seen = ~np.isnan(angles)
    latest = np.maximum.accumulate(np.where(seen, np.arange(len(angles))[:, np.newaxis], 0))
    held = np.take_along_axis(angles, latest, axis=0)
    turns = np.nancumsum(np.rint(np.diff(held, axis=0, prepend=held[:1]) / 360), axis=0)
    offsets = np.nansum(angles - 360 * turns - reference, axis=0) / np.maximum(seen.sum(axis=0), 1)
    return turns + np.rint(offsets / 360)
