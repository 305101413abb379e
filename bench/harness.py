"""Time calls beside their peers in one run, and compare the ratios with the targets."""

import os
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
