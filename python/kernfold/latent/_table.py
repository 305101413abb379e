"""Training data that may be too large to copy: in memory, in a mapped file, or on a cluster."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from kernfold._blocks import (
    is_dask,
    lazy_rows,
    lazy_sum,
    pool_moments,
    resident,
    row_chunks,
    send_once,
)
from kernfold._progress import NUMBERS_PER_BLOCK, Report, map_blocks
from kernfold._validation import Array, is_usable
from kernfold.latent._rows import Indices
from kernfold.latent._units import Units, column_moments, require_seen

Block = dict[str, Array]  # Some rows of each array of a table.
Task = Callable[[Any, Block], Any]  # Takes what all the blocks share, and one block.

_CHUNKS_PER_BATCH = 8


def as_table(X: Any, **more: Any) -> "Table":
    """X, whose entries may be NaN, and finite matrices with a row for each of its rows, or None."""
    arrays = {"X": X} | {name: array for name, array in more.items() if array is not None}
    return ClusterTable(arrays) if is_dask(X) else Table(arrays)


class Table:
    """Arrays of any real type, which are read and checked a block of rows at a time."""

    remote = False

    def __init__(self, arrays: dict[str, Any]) -> None:
        self._arrays = arrays
        self.n_rows, self.n_columns = arrays["X"].shape

    def describe(self) -> tuple[Units, Array]:
        """X's units, and how many entries each of its varying columns has."""
        counts, means, spreads = np.swapaxes(self._each(_moments), 0, 1)
        require_seen(counts.any(axis=0))
        units = Units.of_moments(*pool_moments(counts, means, spreads))
        return units, counts.sum(axis=0)[units.scale > 0]

    def ends(self, name: str, count: int) -> Indices:
        """The rows that have the `count` least or greatest values in a column of that array."""
        if name not in self._arrays:
            return np.empty(0, np.intp)
        if count >= self.n_rows:  # Dask's argtopk fails on that.
            return np.arange(self.n_rows)
        return np.unique(self._ends(self._arrays[name], count))

    def map(self, task: Task, shared: Any, width: int, report: Report) -> Any:
        """The rows that the task gives for each block, `width` numbers in each."""

        def run(rows: slice) -> Array:
            return task(shared, _read(self._arrays, rows))

        return map_blocks(run, self.n_rows, self.n_columns, report)

    def on_rows(self, task: Task, shared: Any, rows: Indices) -> Any:
        """What the task gives for these rows, which are in increasing order."""
        return task(shared, _read(self._arrays, rows))

    def sum_over_batch(self, task: Task, shared: Any, size: int, rng: Any) -> tuple[Any, ...]:
        """The task's tuple of sums over `size` random rows."""
        return self.on_rows(task, shared, np.sort(rng.integers(self.n_rows, size=size)))

    def resident(self) -> "Table":
        """The same table, made ready for many passes."""
        return self

    def _ends(self, values: Any, count: int) -> Any:
        order = np.argpartition(values, (count - 1, -count), axis=0)
        return order[:count], order[-count:]

    def _each(self, task: Task) -> Any:
        """What the task gives for each block."""
        return [task(None, _read(self._arrays, rows)) for rows in row_blocks(self._arrays["X"])]


class ClusterTable(Table):
    """Dask arrays. Tasks keep no state, so the scheduler can run one again if its worker dies."""

    remote = True

    def __init__(self, arrays: dict[str, Any]) -> None:
        import dask.array as da

        X = row_chunks(arrays["X"])
        chunks = X.chunks[0], -1
        super().__init__({n: da.asarray(a).rechunk(chunks) for n, a in (arrays | {"X": X}).items()})
        self._sizes = np.array(X.chunks[0])
        self._firsts = self._sizes.cumsum() - self._sizes
        self._chunks = [array.to_delayed().ravel() for array in self._arrays.values()]

    def map(self, task: Task, shared: Any, width: int, report: Report) -> Any:
        arrays = list(self._arrays.values())
        return lazy_rows(_run, arrays, width, _Job(task, shared, list(self._arrays)), slice(None))

    def on_rows(self, task: Task, shared: Any, rows: Indices) -> Any:
        from dask import delayed

        parts = self._schedule(_identity, None, rows)
        return delayed(_run_on_parts)(task, send_once(shared), *parts).compute()

    def sum_over_batch(self, task: Task, shared: Any, size: int, rng: Any) -> tuple[Any, ...]:
        # A few chunks, one from each equal stretch of the rows, keep a step's cost independent of
        # their number. A chunk's chance is in proportion to its size, so every row's is the same.
        strata = min(_CHUNKS_PER_BATCH, len(self._sizes))
        marks = (np.arange(strata) + rng.random()) * (self.n_rows / strata)
        chunks = np.searchsorted(self._firsts, marks, side="right") - 1
        chunks = rng.permutation(chunks)[np.arange(size) % strata]
        rows = np.sort(self._firsts[chunks] + rng.integers(self._sizes[chunks]))
        return lazy_sum(self._schedule(task, shared, rows)).compute()

    def resident(self) -> "Table":
        return ClusterTable({name: resident(array) for name, array in self._arrays.items()})

    def _ends(self, values: Any, count: int) -> Any:
        from dask import compute

        return compute(values.argtopk(-count, axis=0), values.argtopk(count, axis=0))

    def _each(self, task: Task) -> Any:
        from dask import compute, delayed

        job = send_once(_Job(task, None, list(self._arrays)))
        parts = zip(*self._chunks, strict=True)
        return compute(*(delayed(_run)(job, slice(None), *chunks) for chunks in parts))

    def _schedule(self, task: Task, shared: Any, rows: Indices) -> list[Any]:
        """A delayed task for each chunk that holds some of the rows."""
        from dask import delayed

        job = send_once(_Job(task, shared, list(self._arrays)))
        owners = np.searchsorted(self._firsts, rows, side="right") - 1
        return [
            delayed(_run)(job, rows[owners == i] - self._firsts[i], *(c[i] for c in self._chunks))
            for i in np.unique(owners)
        ]


def as_checked(values: Any, allow_nan: bool, name: str = "X") -> Array:
    """A matrix as float64 in C order. Only one that may be at fault goes to scikit-learn."""
    values = np.asarray(values)
    if values.dtype.kind in "biuf" and values.size > 0:
        values = np.ascontiguousarray(values, dtype=np.float64)
        if is_usable(values, allow_nan):
            return values
    finite = "allow-nan" if allow_nan else True
    return check_array(
        values, dtype=np.float64, order="C", ensure_all_finite=finite, input_name=name
    )


def row_blocks(X: Any) -> list[slice]:
    """For a walk that sums rows up or may stop early, where `map_blocks` gives a row for each."""
    step = max(NUMBERS_PER_BLOCK // X.shape[1], 256)
    return [slice(first, first + step) for first in range(0, len(X), step)]


def has_gaps(X: Any) -> bool:
    return any(np.isnan(X[rows].max()) for rows in row_blocks(X))


def _read(arrays: dict[str, Any], rows: Any) -> Block:
    return {name: as_checked(array[rows], name == "X", name) for name, array in arrays.items()}


class _Job(NamedTuple):
    """Not a plain tuple, which an older Dask would run because it begins with a function."""

    task: Task
    shared: Any
    names: list[str]


def _run(job: _Job, rows: Any, *chunks: Array) -> Any:
    task, shared, names = job
    return task(shared, _read(dict(zip(names, chunks, strict=True)), rows))


def _run_on_parts(task: Task, shared: Any, *parts: Block) -> Any:
    return task(shared, {name: np.concatenate([p[name] for p in parts]) for name in parts[0]})


def _identity(_: None, block: Block) -> Block:
    return block


def _moments(_: None, block: Block) -> Array:
    return column_moments(block["X"])
