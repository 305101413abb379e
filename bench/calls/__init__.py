"""The calls that `sweep.py` times. Each module here describes those of one subject with `call`."""

import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

FORMS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "frame": lambda X: pd.DataFrame(X).add_prefix("x"),
}


@dataclass(frozen=True)
class Input:
    """The shape of a table, and the container that a user passes it in."""

    rows: int
    columns: int
    form: str = "C"

    def __str__(self):
        return f"{self.rows}x{self.columns} {self.form}"

    def dress(self, X):
        return FORMS[self.form](X)


@dataclass
class Trial:
    """Our call and its peer's on one input, and what could bound ours."""

    ours: Callable[[], Any]
    peer: str
    theirs: Callable[[], Any]
    checked: tuple = ()  # The tables that the call must pass through scikit-learn's checks.
    flops: float = 0  # The arithmetic that the job needs.
    traffic: float = 0  # The bytes that it must read and write.


@dataclass
class Call:
    name: str
    prepare: Callable[[Input], Trial]
    inputs: list[Input]
    usual: Input
    large: Input
    time_power: float
    memory_power: float
    dense: bool


CALLS: list[Call] = []


def call(*names, usual, columns=10, wide=300, least=1, time=1, memory=1, dense=False, forms=True):
    """Register `prepare(name, input) -> Trial` for each public name, such as "GPLVM.fit".

    It is tried on `least`, 30, `usual` and ten times `usual` rows, and at the usual size with
    `wide` columns and in each of the `FORMS`. `time` and `memory` are the powers of the rows that
    the manual states. `dense` marks large dense work, which two threads must speed up 1.7x.
    """

    def register(prepare):
        sizes = sorted({least, max(least, min(30, usual)), usual, 10 * usual})
        inputs = [Input(rows, columns) for rows in sizes]
        ends = Input(usual, columns), inputs[-1]
        inputs += [Input(usual, wide)] if wide else []
        inputs += [Input(usual, columns, form) for form in FORMS if forms and form != "C"]
        for name in names:
            bound = lambda input, name=name: prepare(name, input)
            CALLS.append(Call(name, bound, inputs, *ends, time, memory, dense))
        return prepare

    return register


def every_call(pattern=""):
    for module in pkgutil.iter_modules(__path__):
        import_module(f"calls.{module.name}")
    return [call for call in CALLS if re.search(pattern, call.name)]


def sheet(rows, columns, seed=0):
    """Noisy rows of a curved sheet, their coordinates on it, and three classes that cross it.

    The sheet depends on `columns` alone, so another seed gives new rows of the same one.
    """
    shape, rng = np.random.default_rng(columns), np.random.default_rng([seed, rows, columns])
    Z = rng.uniform(-1.5, 1.5, (rows, 2))
    X = np.sin(Z @ shape.normal(size=(2, columns)) + shape.uniform(0, 6, columns))
    y = np.argsort(np.argsort(Z[:, 0] + 0.3 * Z[:, 1] ** 2)) * 3 // rows
    return X + 0.1 * rng.normal(size=X.shape), Z, y
