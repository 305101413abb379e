"""Recognise repeated rows, NaNs included."""

import numpy as np
from numpy.typing import NDArray

from kernfold._validation import Array

Indices = NDArray[np.intp]


def row_keys(Y: Array) -> list[bytes]:
    """Keys that are equal where rows are: all NaNs are alike, and so are 0.0 and -0.0."""
    canonical = np.ascontiguousarray(np.where(np.isnan(Y), np.nan, Y + 0.0))
    return canonical.view(f"V{8 * Y.shape[1]}").ravel().tolist()


def distinct_rows(Y: Array) -> tuple[Indices, Indices]:
    """Where each distinct row first occurs, and which of those each row is.

    Rows that are all NaN are left out of the first, and are -1 in the second.
    """
    numbers: dict[bytes, int] = {}
    empty = np.isnan(Y).all(axis=1)
    which = np.full(len(Y), -1)
    which[~empty] = [numbers.setdefault(key, len(numbers)) for key in row_keys(Y[~empty])]
    values, first = np.unique(which, return_index=True)
    return first[values >= 0], which
