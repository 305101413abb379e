"""Read a pandas frame or row by its labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernfold._validation import Array


def in_order(table: Any, names: Sequence[str]) -> Array:
    """The numbers of a pandas frame or row. If its labels are these names, in their order."""
    labels = table.axes[-1].tolist()
    values = table.to_numpy(dtype=np.float64, na_value=np.nan)
    if labels == list(names) or set(names).isdisjoint(labels):
        return values
    if len(labels) != len(names) or set(labels) != set(names):
        odd = ", ".join(sorted(map(str, set(labels) ^ set(names)))) or "repeated ones"
        raise ValueError(f"The table's columns are not the expected ones: {odd} differ.")
    return values[..., [labels.index(name) for name in names]]
