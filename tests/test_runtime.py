"""The choice of instruction set, threads, forks and interrupts."""

import os
import platform
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from textwrap import dedent

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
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


@pytest.fixture
def emulator(missing):
    if platform.machine() != "x86_64":
        pytest.skip("only x86-64 has several levels")
    if not shutil.which("qemu-x86_64-static") or not find_spec("kernfold._core_baseline"):
        missing("this needs qemu-x86_64-static, and a build with the baseline core")
    return lambda processor: ["qemu-x86_64-static", "-cpu", processor]


# Where the environment pins NumPy's BLAS to newer kernels, NumPy itself cannot start on Nehalem.
OLDEST = "Haswell,-bmi2" if os.environ.get("OPENBLAS_CORETYPE") else "Nehalem"


@pytest.mark.parametrize("processor, level", [(OLDEST, "baseline"), ("Haswell", "avx2")])
def test_an_older_processor_gets_a_core_that_it_can_run(processor, level, expected, emulator):
    level = level if find_spec(f"kernfold._core_{level}") else "baseline"
    result = run(LIKELIHOOD + REPORT, emulator(processor), KERNFOLD_SIMD="")
    assert_allclose(numbers(result), expected, rtol=1e-10)
    assert f"instruction set: {level} " in result.stdout


def test_nehalem_is_offered_only_the_baseline_which_has_no_wide_instruction(emulator):
    folder = os.path.dirname(find_spec("kernfold._cpu").origin)
    script = "import _cpu; print(*_cpu.supported_levels())"
    assert run(script, emulator("Nehalem"), PYTHONPATH=folder).stdout.split() == ["baseline"]
    command = ["objdump", "-d", "--no-show-raw-insn", find_spec("kernfold._core_baseline").origin]
    code = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "mulpd" in code and not re.search(r"\tv\w+ .*%[xyz]mm", code)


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


def test_workers_are_reused_and_are_gone_at_a_fork():
    count = """
    import os
    from threadpoolctl import threadpool_limits
    threads = lambda: set(os.listdir("/proc/self/task"))
    alone, seen = threads(), set()
    for limit in (3, 2, 3, 2):
        with threadpool_limits(limit, "openmp"):
            likelihood(X, [0.0, 0.0])
        seen |= threads()
    if not os.fork():
        os._exit(0)
    os.wait()
    print(len(seen - alone), len(threads() - alone))
"""
    result = run(LIKELIHOOD + count, OMP_NUM_THREADS="3", OPENBLAS_NUM_THREADS="1")
    assert list(numbers(result)) == [2, 0]


def test_a_loop_makes_do_where_no_thread_can_start(expected):
    refuse = """
    import resource, threadpoolctl
    likelihood(X, [0.0, 0.0])
    threadpoolctl.threadpool_limits(3, "openmp")
    mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + 2**20, -1))  # Less than a thread's stack.
"""
    assert_allclose(numbers(run(LIKELIHOOD + refuse + REPORT, OMP_NUM_THREADS="1")), expected)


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


def test_a_warning_points_at_the_callers_line():
    X = np.random.default_rng(0).normal(size=(40, 4))
    with pytest.warns(ConvergenceWarning) as caught:
        make_pipeline(kernfold.GPLVM(max_iter=1)).fit_transform(X)
    assert {warning.filename for warning in caught} == {__file__}
