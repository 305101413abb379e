"""The one progress bar that `verbose=True` shows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

Report = Callable[[int, float | None], None]


@contextmanager
def progress(label: str, total: int | None, verbose: bool | int) -> Iterator[Report]:
    """Give a function to call with the steps done so far and the objective, if there is one."""
    if not verbose:
        yield lambda done, objective: None
        return
    from tqdm.auto import tqdm  # Looking for a notebook is too slow to do on import.

    with tqdm(total=total, desc=label) as bar:

        def report(done: int, objective: float | None) -> None:
            if objective is not None:
                bar.set_postfix_str(f"objective {objective:.6g}", refresh=False)
            bar.update(done - bar.n)

        yield report
        bar.total = bar.n  # Work that converged early is complete.


def row_by_row(label: str, verbose: bool | int, function: Callable[[Any], Any], X: Any) -> Any:
    """`function(X)`, under a bar if asked. It gives an array, or a tuple of arrays, row for row."""
    if not verbose:
        return function(X)
    n, parts = X.shape[0], []
    ends = np.linspace(0, n, int(np.clip(n // 1000, 1, 100)) + 1).astype(int)
    with progress(label, n, verbose) as report:
        for begin, end in pairwise(ends):
            parts.append(function(X[begin:end]))
            report(int(end), None)
    if isinstance(parts[0], tuple):
        return tuple(np.concatenate(same) for same in zip(*parts, strict=True))
    return np.concatenate(parts)
