"""Work that cannot fit is refused at once, against what the process may really still use."""

import resource
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF

import kernfold as kf
from kernfold._memory import _container_limits, require_memory


@contextmanager
def room_for(size, kind=resource.RLIMIT_AS):
    pages = Path("/proc/self/statm").read_text().split()[0 if kind == resource.RLIMIT_AS else 5]
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (int(pages) * resource.getpagesize() + int(size), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_memory_that_is_already_held_counts(kind):
    with room_for(1e9, kind):
        require_memory(6e8 / 8, "Work", "")
        held = np.empty(int(6e8), np.uint8)
        with pytest.raises(MemoryError, match=r"needs 0\.6 GB .* only 0\.4 GB more"):
            require_memory(held.size / 8, "Work", "")


@pytest.mark.parametrize(
    "membership, name",
    [
        ("0::/jobs/mine", "{}/memory.max"),
        ("5:cpu:/x\n4:memory:/jobs/mine", "memory/{}/memory.limit_in_bytes"),
    ],
)
def test_the_limit_of_an_enclosing_control_group_counts(membership, name, tmp_path):
    for group, limit in {"jobs/mine": "max", "jobs": "4000", "jobs/other": "1", "x": "2"}.items():
        (path := tmp_path / name.format(group)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(limit + "\n")
    assert list(_container_limits(membership, tmp_path)) == [4000]


@pytest.mark.parametrize(
    "model, advice",
    [
        (kf.GPLVM(n_inducing=None), "n_inducing"),
        (kf.GPRegressor(), "n_inducing"),
        (kf.GPRegressor(RBF()), "n_inducing"),
        (kf.GPDM(), "rows|frames"),
        (kf.ScaledGPLVM(), "rows|frames"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_exact_fit_of_200_000_rows_is_refused_with_advice(model, advice):
    X = np.random.default_rng(0).normal(size=(200_000, 5))
    with room_for(4e9), pytest.raises(MemoryError, match=rf"GB more\..*({advice})"):
        model.fit(X, X[:, 0] > 0)
