"""Models as JSON. Anything but None, a boolean, number, string or list is `{kind: contents}`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernfold._storage._classes import CLASSES, build, state_of


class Encoder:
    """Turns a value into JSON data, and collects its arrays, each once."""

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []
        self._numbers: dict[int, int] = {}

    def __call__(self, value: Any, where: str) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"float": str(value)}
        if kind is list:
            return [self(item, where) for item in value]
        if kind is tuple:
            return {"tuple": self(list(value), where)}
        if kind is dict:
            return {"dict": [self(list(pair), where) for pair in value.items()]}
        if kind is np.random.RandomState:
            return {"random": self(value.get_state(), where)}
        if CLASSES.get(kind.__name__) is kind:
            state = {name: self(part, f"{where}.{name}") for name, part in state_of(value).items()}
            return {"object": [kind.__name__, state]}
        if isinstance(value, np.generic):
            return {"scalar": self(np.asarray(value), where)}
        if hasattr(value, "__array__"):  # Data frames too, which may be given as parameters.
            return self._array(np.asarray(value), where)
        raise TypeError(
            f"{where} is a {kind.__name__}, which kernfold cannot store safely. Save this model "
            "with joblib.dump, and load such files only from sources that you trust."
        )

    def _array(self, array: NDArray[Any], where: str) -> Any:
        if array.dtype.kind in "OT":
            return {"objects": [list(array.shape), self(array.ravel().tolist(), where)]}
        if id(array) not in self._numbers:
            self._numbers[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return {"array": self._numbers[id(array)]}


def decode(data: Any, arrays: list[NDArray[Any]]) -> Any:
    def value(data: Any) -> Any:
        if isinstance(data, list):
            return [value(item) for item in data]
        if not isinstance(data, dict):
            return data
        ((kind, contents),) = data.items()
        return readers[kind](contents)

    readers: dict[str, Callable[[Any], Any]] = {
        "float": float,
        "tuple": lambda items: tuple(value(items)),
        "dict": lambda pairs: dict(value(pairs)),
        "random": lambda state: _random_state(value(state)),
        "object": lambda pair: build(pair[0], {name: value(v) for name, v in pair[1].items()}),
        "scalar": lambda array: value(array)[()],
        "objects": lambda pair: np.fromiter(value(pair[1]), object).reshape(pair[0]),
        "array": arrays.__getitem__,
    }
    return value(data)


def _random_state(state: tuple[Any, ...]) -> np.random.RandomState:
    if not 0 <= state[2] <= len(state[1]):  # NumPy does not check, and would read out of bounds.
        raise ValueError("a random generator's position is out of range")
    rng = np.random.RandomState(0)
    rng.set_state(state)
    return rng
