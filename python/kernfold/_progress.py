"""The one progress bar that `verbose=True` shows, and work in blocks of rows under it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

Report = Callable[[int, float | None], None]

NUMBERS_PER_BLOCK = 2**20
_ROWS_PER_BLOCK = 4096


def _ignore(done: int, objective: float | None) -> None:
    pass


@contextmanager
def progress(label: str, total: int | None, verbose: bool | int) -> Iterator[Report]:
    """Give a function to call with the steps done so far and the objective, if there is one."""
    if not verbose:
        yield _ignore
        return
    from tqdm.auto import tqdm  # Looking for a notebook is too slow to do on import.

    with tqdm(total=total, desc=label) as bar:

        def report(done: int, objective: float | None) -> None:
            if objective is not None:
                bar.set_postfix_str(f"objective {objective:.6g}", refresh=False)
            bar.update(done - bar.n)

        yield report
        bar.total = bar.n  # Work that converged early is complete.


def map_blocks(
    task: Callable[[slice], Any],
    n_rows: int,
    n_columns: int,
    report: Report = _ignore,
    step: int = 0,
) -> Any:
    """Join the array, or the tuple of arrays, that the task gives for each block of rows.

    Blocks bound the memory of a call's temporaries, and the wait for Ctrl-C in NumPy's loops.
    An array with no rows stands for a result that was not asked for.
    """
    step = step or min(max(NUMBERS_PER_BLOCK // n_columns, 64), _ROWS_PER_BLOCK)
    found = task(rows := slice(0, min(step, n_rows)))
    report(rows.stop, None)
    if n_rows <= step:
        return found
    single = not isinstance(found, tuple)
    firsts = [found] if single else found
    results = [np.empty((n_rows * (len(a) > 0), *a.shape[1:]), a.dtype) for a in firsts]
    while True:
        for result, part in zip(results, [found] if single else found, strict=True):
            result[rows] = part
        if rows.stop == n_rows:
            return results[0] if single else tuple(results)
        found = task(rows := slice(rows.stop, min(rows.stop + step, n_rows)))
        report(rows.stop, None)


def row_by_row(label: str, verbose: bool | int, function: Callable[[Any], Any], X: Any) -> Any:
    """`function(X)`, under a bar if asked. It gives an array, or a tuple of arrays, row for row."""
    if not verbose:
        return function(X)
    with progress(label, X.shape[0], verbose) as report:
        return map_blocks(lambda rows: function(X[rows]), X.shape[0], 1, report)
