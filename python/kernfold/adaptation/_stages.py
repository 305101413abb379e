"""One progress bar for work of several stages, each of which reports its own share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from kernfold._progress import map_blocks, progress
from kernfold._validation import Array


@dataclass(frozen=True)
class Stage:
    """A stretch of the bar. Python and the core call it with the share of it that is done."""

    move_to: Callable[[float], None] | None = None
    begin: float = 0
    end: float = 100

    def __call__(self, done: float) -> None:
        if self.move_to:
            self.move_to(self.begin + done * (self.end - self.begin))

    def split(self, *weights: float) -> list["Stage"]:
        """Consecutive stages, as long as their weights say."""
        if not self.move_to:
            return [self] * len(weights)
        unit = (self.end - self.begin) / sum(weights)
        edges = accumulate((unit * weight for weight in weights), initial=self.begin)
        return [Stage(self.move_to, *ends) for ends in pairwise(edges)]


SILENT, _ALL = Stage(), slice(None)


@contextmanager
def whole_call(label: str, verbose: bool) -> Iterator[Stage]:
    """The stage that fills one bar, which counts to 100 and never moves back."""
    if not verbose:
        yield SILENT
        return
    with progress(label, 100, True) as report:
        reached = 0

        def move_to(position: float) -> None:
            nonlocal reached
            if int(position) > reached:
                report(reached := int(position), None)

        yield Stage(move_to)
        move_to(100)


def in_blocks(
    task: Callable[[slice], Array], n_rows: int, step: int, label: str, verbose: bool
) -> Array:
    """Stack the task's results for blocks of rows. One block is too quick to need a bar."""
    if n_rows <= step:
        return task(_ALL)
    with progress(label, n_rows, verbose) as report:
        return map_blocks(task, n_rows, 1, report, step)


def take_block(X: Any, block: slice) -> Any:
    """X[block], without the copy that SciPy makes of a whole sparse matrix."""
    return X if block is _ALL else X[block]
