"""The conventions of imbalanced-learn's over-samplers: how many rows, and in what container."""

import sys
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from kernfold._validation import Array
from kernfold.latent._rows import Indices


def count_new_rows(strategy: Any, sizes: dict[Any, int], y: Any) -> dict[Any, int]:
    """The rows to add to each class that `strategy` names, given the classes' sizes."""
    largest, smallest = (pick(sizes, key=sizes.__getitem__) for pick in (max, min))
    others = [name for name in sizes if name != largest]
    named = {
        "auto": others,
        "not majority": others,
        "minority": [smallest],
        "not minority": [name for name in sizes if name != smallest],
        "all": list(sizes),
    }
    if callable(strategy):
        strategy = strategy(y)
    if isinstance(strategy, str) and strategy in named:
        strategy = dict.fromkeys(named[strategy], sizes[largest])
    elif isinstance(strategy, Real) and 0 < float(strategy) <= 1:
        if len(sizes) != 2:
            raise ValueError("sampling_strategy can be a float only for two classes. Use a dict.")
        strategy = {others[0]: int(sizes[largest] * float(strategy))}
    elif not isinstance(strategy, Mapping):
        raise ValueError(
            f"sampling_strategy must be one of {list(named)}, a float in (0, 1], a dict or a "
            f"callable that returns one; got {strategy!r}."
        )
    for name, goal in strategy.items():
        if name not in sizes:
            raise ValueError(f"sampling_strategy names the class {name!r}, which is not in y.")
        if not isinstance(goal, Integral) or int(goal) < sizes[name]:
            raise ValueError(
                f"sampling_strategy asks for {goal!r} rows of class {name!r}, which has "
                f"{sizes[name]}. Rows are only added, so it must be an integer no smaller."
            )
    return {name: int(strategy[name]) - size for name, size in sizes.items() if name in strategy}


def number_labels(y: Any) -> Any:
    """Turn one-hot rows into column numbers, and leave any other labels as they are."""
    table = np.asarray(y)
    if table.ndim != 2 or table.shape[1] < 2:
        return y
    if not (np.isin(table, (0, 1)).all() and (table.sum(axis=1) == 1).all()):
        raise ValueError("y must have one class for each row, as labels or as one-hot rows.")
    return table.argmax(axis=1)


def append_rows(X: Any, new: Array) -> Any:
    """A copy of X followed by `new`, with the same container, columns and types."""
    if _is(X, "pandas", "DataFrame"):
        pandas, columns = sys.modules["pandas"], {}
        for j, (_, old) in enumerate(X.items()):  # One by one, so that Ctrl-C is heard.
            columns[j] = pandas.concat([old, _like(old, new[:, j])], ignore_index=True)
        joined = pandas.DataFrame(columns, copy=False)
        joined.columns = X.columns
        return joined
    if _is(X, "polars", "DataFrame"):
        more = sys.modules["polars"].DataFrame(new, schema=X.columns, orient="row")
        return X.vstack(more.cast(X.schema))
    old = np.asarray(X)
    joined, step = np.empty((len(old) + len(new), old.shape[1]), old.dtype), 2**14
    joined[: len(old)] = old
    for first in range(0, len(new), step):  # In parts, between which Ctrl-C is heard.
        joined[len(old) + first :][:step] = new[first : first + step]
    return [row.tolist() for row in joined] if isinstance(X, list) else joined


def append_labels(y: Any, examples: Indices) -> Any:
    """A copy of y followed by its entries at `examples`, in the same container."""
    rows = np.r_[np.arange(len(y) if hasattr(y, "__len__") else len(np.asarray(y))), examples]
    if _is(y, "pandas", "Series", "DataFrame"):
        return y.iloc[rows].reset_index(drop=True)
    if _is(y, "polars", "Series", "DataFrame") or _is(y, "pandas", "Categorical"):
        return y[rows]
    return [y[i] for i in rows] if isinstance(y, list) else np.asarray(y)[rows]


def _like(column: Any, values: Array) -> Any:
    """Values as a pandas column of that one's type. Categories get the nearest that there is."""
    if column.dtype == "category":
        levels = np.unique(column.to_numpy())
        levels = levels[np.argsort(levels.astype(np.float64))]
        numbers = levels.astype(np.float64)
        values = levels[np.searchsorted(numbers[:-1] / 2 + numbers[1:] / 2, values)]
    return sys.modules["pandas"].Series(values).astype(column.dtype)


def _is(value: Any, module: str, *names: str) -> bool:
    """A library that has not been imported cannot have made the value."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, n) for n in names))
