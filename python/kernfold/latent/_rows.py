"""Recognise repeated rows, NaNs included."""

import numpy as np
from numpy.typing import NDArray

from kernfold._validation import Array

Indices = NDArray[np.intp]


def row_keys(Y: Array) -> list[bytes]:
    """Keys that are equal where rows are: all NaNs are alike, and so are 0.0 and -0.0."""
    return _canonical(Y).view(f"V{8 * Y.shape[1]}").ravel().tolist()


def row_hashes(Y: Array) -> NDArray[np.integer]:
    """Numbers that are equal where the keys are, and hardly ever elsewhere."""
    bits = _canonical(Y).view(np.uint64)
    bits ^= bits >> np.uint64(32)  # A product only carries differences upwards.
    return bits @ np.cumprod(np.full(Y.shape[1], 0x9E3779B97F4A7C15, np.uint64))


def _canonical(Y: Array) -> Array:
    Y = np.add(Y, 0.0, dtype=np.float64, order="C")
    Y[np.isnan(Y)] = np.nan
    return Y


def distinct_rows(Y: Array) -> tuple[Indices, Indices]:
    """Where each distinct row first occurs, and which of those each row is.

    Rows that are all NaN are left out of the first, and are -1 in the second.
    """
    hashes, gapped = np.sort(row_hashes(Y)), np.isnan(Y).any()
    if not gapped and (hashes[1:] != hashes[:-1]).all():
        return np.arange(len(Y)), np.arange(len(Y))
    numbers: dict[bytes, int] = {}
    empty = np.isnan(Y).all(axis=1)
    which = np.full(len(Y), -1)
    which[~empty] = [numbers.setdefault(key, len(numbers)) for key in row_keys(Y[~empty])]
    values, first = np.unique(which, return_index=True)
    return first[values >= 0], which
