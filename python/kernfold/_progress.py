"""The one progress bar that `verbose=True` shows, and work in blocks of rows under it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

Report = Callable[[float, float | None], None]  # The steps done so far, and any objective.
WHOLE = 1.0  # The total of work that counts no steps, and reports the share of it that is done.

NUMBERS_PER_BLOCK = 2**20
_ROWS_PER_BLOCK = 4096
_SHARE_FORMAT = "{l_bar}{bar}| [{elapsed}<{remaining}]"


def unwatched(done: float, objective: float | None) -> None:
    pass


@contextmanager
def progress(label: str, total: float | None, verbose: bool | int) -> Iterator[Report]:
    """Give the report that moves a bar, which never moves back."""
    if not verbose:
        yield unwatched
        return
    from tqdm.auto import tqdm  # Looking for a notebook is too slow to do on import.

    with tqdm(total=total, desc=label, bar_format=_SHARE_FORMAT if total is WHOLE else None) as bar:

        def report(done: float, objective: float | None) -> None:
            if objective is not None:
                bar.set_postfix_str(f"objective {objective:.6g}", refresh=False)
            bar.update(max(done - bar.n, 0))

        yield report
        bar.total = bar.n = bar.n or total  # Work that converged early is complete.


def split(report: Report, *weights: float) -> list[Report]:
    """Divide the report of some `WHOLE` among its consecutive parts, each again a `WHOLE`."""
    if report is unwatched:
        return [report] * len(weights)

    def part(begin: float, end: float) -> Report:
        return lambda done, objective: report(begin + done * (end - begin), objective)

    edges = [edge / sum(weights) for edge in accumulate(weights, initial=0)]
    return [part(*ends) for ends in pairwise(edges)]


def map_blocks(
    task: Callable[[slice], Any],
    n_rows: int,
    n_columns: int,
    report: Report = unwatched,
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


def row_by_row(
    label: str, verbose: bool | int, function: Callable[..., Any], *tables: Any, step: int = 0
) -> Any:
    """`function(*tables)`, under a bar if asked. It gives arrays that match them row for row.

    With a `step` it gets no more rows than that at once, and a single block shows no bar.
    """
    n_rows = tables[0].shape[0]
    if n_rows <= step or not (verbose or step):
        return function(*tables)
    with progress(label, n_rows, verbose) as report:
        return map_blocks(
            lambda rows: function(*(X[rows] for X in tables)), n_rows, 1, report, step
        )
