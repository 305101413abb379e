"""The choice of instruction set, threads, forks and interrupts."""

import os
import platform
import shutil
import subprocess
import sys
from importlib.util import find_spec
from textwrap import dedent

import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

import kernfold
from kernfold._blas import serial_blas
from kernfold._native import _usable_levels

LIKELIHOOD = """
    import numpy as np, kernfold
    from sklearn.gaussian_process.kernels import Matern, WhiteKernel
    from kernfold.gp import ExactLikelihood
    X = np.sin(np.arange(630.0) ** 2).reshape(-1, 3)
    likelihood = ExactLikelihood(np.cos(X), Matern() + WhiteKernel())
"""
REPORT = """
    value, d_X, d_theta = likelihood(X, [0.0, -1.0])
    kernfold.show_config()
    print(value, *d_X[-1], *d_theta)
"""


def run(script, emulator=(), **environment):
    command = [*emulator, sys.executable, "-c", dedent(script)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=600
    )


def numbers(result):
    assert result.returncode == 0, result.stderr
    return np.array(result.stdout.splitlines()[-1].split(), dtype=float)


@pytest.fixture(scope="module")
def expected():
    return numbers(run(LIKELIHOOD + REPORT))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has several levels")
@pytest.mark.parametrize("processor, level", [("Nehalem", "baseline"), ("Haswell", "avx2")])
def test_an_older_processor_gets_a_core_that_it_can_run(processor, level, expected, missing):
    if not shutil.which("qemu-x86_64-static"):
        missing("qemu-x86_64-static is not installed")
    if not find_spec("kernfold._core_baseline"):
        missing("this build has no baseline core")
    level = level if find_spec(f"kernfold._core_{level}") else "baseline"
    emulator = ["qemu-x86_64-static", "-cpu", processor]
    # A setting for the real processor would make NumPy's own BLAS crash on the emulated one.
    result = run(LIKELIHOOD + REPORT, emulator, KERNFOLD_SIMD="", OPENBLAS_CORETYPE=processor)
    assert_allclose(numbers(result), expected, rtol=1e-10)
    assert f"instruction set: {level} " in result.stdout


@pytest.mark.parametrize("level", _usable_levels())
def test_every_usable_level_can_be_chosen_and_agrees(level, expected):
    result = run(LIKELIHOOD + REPORT, KERNFOLD_SIMD=level, OMP_NUM_THREADS="3")
    assert_allclose(numbers(result), expected, rtol=1e-10)
    assert f"instruction set: {level} " in result.stdout
    assert "threads: 3" in result.stdout


def test_an_unknown_level_is_refused():
    assert "KERNFOLD_SIMD='neon9'" in run("import kernfold", KERNFOLD_SIMD="neon9").stderr


def test_threadpoolctl_limits_the_threads(capsys):
    with threadpool_limits(1):
        kernfold.show_config()
    assert "threads: 1" in capsys.readouterr().out


def test_a_forked_child_can_use_threads_again(expected):
    fork = """
    import os, signal
    likelihood(X, [0.0, 0.0])
    if os.fork():
        os._exit(os.wait()[1] != 0)
    signal.alarm(60)
"""
    assert_allclose(numbers(run(LIKELIHOOD + fork + REPORT, OMP_NUM_THREADS="2")), expected)


def test_an_interrupt_stops_a_fit_and_leaves_the_earlier_one():
    script = """
    import signal, numpy as np, kernfold
    X = np.random.default_rng(0).normal(size=(2000, 5))
    model = kernfold.GPLVM(init="pca", tol=0, max_iter=3).fit(X[:20])
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(1)
    try:
        model.set_params(max_iter=10**9).fit(X)
    except KeyboardInterrupt:
        print(*model.transform(X[:20]).shape, *model.embedding_.shape)
    """
    assert list(numbers(run(script))) == [20, 2, 20, 2]


def test_importing_loads_no_optional_package():
    script = "import sys, kernfold; print(sum(m in sys.modules for m in ('matplotlib', 'dask')))"
    assert numbers(run(script)) == 0


def test_overlapping_fits_restore_the_blas_threads():
    with threadpool_limits(2, "blas"):
        first, second = serial_blas(), serial_blas()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        during = blas_threads()
        second.__exit__(None, None, None)
        assert (during, blas_threads()) == ({1}, {2})


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
