"""Walk over rows in blocks, and recognise repeated ones, NaNs included."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kernfold._progress import Report
from kernfold._validation import Array

Indices = NDArray[np.intp]

NUMBERS_PER_BLOCK = 2**20
_ROWS_PER_BLOCK = 4096


def map_blocks(
    task: Callable[[slice], tuple[Array, ...]], n_rows: int, n_columns: int, report: Report
) -> tuple[Array, ...]:
    """Join the arrays that the task gives for each block of rows.

    Blocks bound the memory of a call's temporaries, and the wait for Ctrl-C in NumPy's loops.
    """
    step = min(max(NUMBERS_PER_BLOCK // n_columns, 64), _ROWS_PER_BLOCK)
    results: tuple[Array, ...] = ()
    for first in range(0, n_rows, step):
        parts = task(rows := slice(first, min(first + step, n_rows)))
        report(rows.stop, None)
        if n_rows <= step:
            return parts
        results = results or tuple(np.empty((n_rows, *p.shape[1:]), p.dtype) for p in parts)
        for result, part in zip(results, parts, strict=True):
            result[rows] = part
    return results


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
