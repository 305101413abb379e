"""Time calls beside their peers in one run, and compare the ratios with the targets."""

import ctypes
import os
import re
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

DATA = Path(os.environ.get("KERNFOLD_DATA") or Path(__file__).parents[2] / "shared" / "data")


def seconds(call, budget=1.0, rest=0.2):
    """Median time of as many calls as fit in `budget` seconds; a longer call runs once.

    A first call may import or warm something, so it counts only if it is too long for that to show.
    """
    sleep(rest)  # Lets the threads of whatever ran before stop spinning.
    times, deadline = [], perf_counter() + budget
    while not times or perf_counter() < deadline or (len(times) == 1 and times[0] < 0.3):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return median(times[1:] or times)


class _OutOfTime(BaseException):
    """Not an Exception, which a peer's optimiser might catch."""


def _stop(*_):
    raise _OutOfTime


def seconds_up_to(call, limit, budget):
    """`seconds`, and whether the call was stopped at `limit`, so that it takes at least that."""
    signal.signal(signal.SIGALRM, _stop)
    try:
        signal.setitimer(signal.ITIMER_REAL, limit + budget)
        return seconds(call, budget, rest=0), False
    except _OutOfTime:
        return limit, True
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def show(duration):
    return f"{duration:.2f} s" if duration >= 1 else f"{1000 * duration:.3g} ms"


def compare(work, ours, peer, theirs, target):
    """Print one row of results: the two times, their ratio, and whether it meets the target."""
    ratio = theirs / ours
    verdict = "met" if ratio >= target else "MISSED"
    print(
        f"{work}: kernfold {show(ours)}, {peer} {show(theirs)}, "
        f"{ratio:.2f}x (target {target}x, {verdict})",
        flush=True,
    )


def _peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def extra_megabytes(call, *arguments):
    """How far one call raises this process's memory above what it holds now, and its time."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Lowers the recorded peak to the present use.
    before, start = _peak_bytes(), perf_counter()
    call(*arguments)
    duration = perf_counter() - start
    return (_peak_bytes() - before) / 1e6, duration


def peak_megabytes(function, *arguments):
    """How far a call to a top-level function raises the peak memory of a fresh process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(extra_megabytes, function, *arguments).result()[0]
