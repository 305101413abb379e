"""Load the compiled core that suits this processor."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from joblib import cpu_count

from kernfold._validation import Array


def _usable_levels() -> list[str]:
    """Instruction sets that are both installed and safe here, narrowest first."""
    supported = import_module("kernfold._cpu").supported_levels()
    return [level for level in supported if find_spec(f"kernfold._core_{level}")]


def _choose_level() -> str:
    usable = _usable_levels()
    if not usable:
        raise ImportError(
            "This build of kernfold has no core that this processor can run. "
            "Reinstall it without setting KERNFOLD_LEVELS."
        )
    level = os.environ.get("KERNFOLD_SIMD") or usable[-1]
    if level not in usable:
        raise ImportError(
            f"KERNFOLD_SIMD={level!r}, but this processor and build offer only {usable}."
        )
    return level


LEVEL = _choose_level()
core: Any = import_module(f"kernfold._core_{LEVEL}")

if not os.environ.get("OMP_NUM_THREADS"):
    core.cap_threads(cpu_count())  # OpenMP does not see a container's CPU quota; joblib does.


def matmul(A: Array, B: Array) -> Array:
    """A @ B on the core's threads. NumPy's own would go on spinning against those afterwards."""
    return core.product(np.asfortranarray(B.T), np.asfortranarray(A.T)).T


def show_config() -> None:
    """Print the vector instructions in use and the number of threads now permitted."""
    print(f"instruction set: {LEVEL} (usable here: {', '.join(_usable_levels())})")
    print(f"threads: {core.max_threads()}")
