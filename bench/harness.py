"""Time calls beside their peers in one run, and compare the ratios with the targets."""

import os
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

DATA = Path(os.environ.get("KERNFOLD_DATA") or Path(__file__).parents[2] / "shared" / "data")


def seconds(call, budget=1.0):
    """Median time of as many calls as fit in `budget` seconds; a longer call runs once."""
    sleep(0.2)  # Lets the threads of whatever ran before stop spinning.
    times, deadline = [], perf_counter() + budget
    while not times or perf_counter() < deadline:
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return median(times[1:] or times)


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


def _growth(function, arguments):
    before = _peak_bytes()
    function(*arguments)
    return _peak_bytes() - before


def peak_megabytes(function, *arguments):
    """How far a call to a top-level function raises the peak memory of a fresh process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_growth, function, arguments).result() / 1e6
