"""Time every public call beside its peer on many inputs, and list the worst ratios first.

    python bench/sweep.py [pattern of names] [--inputs pattern such as "^1x|frame"]

The rows are also written to build/sweep.csv.
"""

import argparse
import inspect
import re
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path
from time import sleep

import calls
import numpy as np
import pandas as pd
from harness import extra_megabytes, seconds, seconds_up_to, show
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data
from threadpoolctl import threadpool_limits

import kernfold
from kernfold._native import core, matmul

BUDGET = 0.05  # Seconds of repeats for each timing.
PATIENCE = 12  # A peer is stopped once it has taken this many times as long.
NEAR_RATE, MOSTLY_CHECKS = 0.6, 0.5
NOISE = 1.15  # Timings within this factor count as equal.
SUBPACKAGES = "adaptation", "gp", "latent", "motion"


@cache
def rates():
    """This machine's floating-point operations and bytes of memory traffic in a second."""
    A, B = np.ones((1500, 1500)), np.ones((2, 20_000_000))
    product, copy = seconds(lambda: matmul(A, A)), seconds(lambda: np.copyto(B[0], B[1]))
    return 2 * len(A) ** 3 / product, B.nbytes / copy


def check(tables):
    for X in tables:
        validate_data(BaseEstimator(), X, dtype=np.float64, accept_sparse=True, **LENIENT)


LENIENT = {"ensure_all_finite": "allow-nan", "ensure_2d": False}


def verdict(trial, ours, ratio):
    if ratio >= 2:
        return "met"
    for name, work, rate in zip(
        ("product", "memory"), (trial.flops, trial.traffic), rates(), strict=True
    ):
        if (share := work / rate / ours) >= NEAR_RATE:
            return f"{share:.0%} of the {name} rate"
    # Many calls skip those checks, and take less time than they would alone.
    share = seconds(lambda: check(trial.checked), BUDGET, rest=0) / ours
    return "near the input checks' time" if share >= MOSTLY_CHECKS else "MISSED"


def measure(call, input):
    trial = call.prepare(input)
    sleep(0.12 * (core.max_threads() > 1))  # BLAS threads spin on for about this long.
    megabytes, first = extra_megabytes(trial.ours)
    ours = first if first > 1 else seconds(trial.ours, BUDGET, rest=0)
    speed_up = np.nan
    if core.max_threads() > 1:
        with threadpool_limits(1):
            speed_up = seconds(trial.ours, BUDGET, rest=0) / ours
    theirs, stopped = seconds_up_to(trial.theirs, max(PATIENCE * ours, 1), BUDGET)
    return {
        "call": call.name,
        "input": str(input),
        "seconds": ours,
        "peer": trial.peer,
        "ratio": theirs / ours,
        "stopped": stopped,
        "megabytes": megabytes,
        "threads": speed_up,
        "verdict": verdict(trial, ours, theirs / ours),
    }


def line(row):
    return (
        f"{row['call']:45} {row['input']:18} {show(row['seconds']):>10} "
        f"{'>' * row['stopped'] + format(row['ratio'], '.2f'):>8}x {row['peer']:28} "
        f"{row['megabytes']:6.0f} MB  threads {row['threads']:.2f}  {row['verdict']}"
    )


def faults(call, rows):
    """Where a call grows faster than the manual states, or gains too little from threads."""
    for name, row in rows.items():
        if row["threads"] < 1 / NOISE:
            yield f"{call.name} {name}: threads give {row['threads']:.2f}x"
    usual, large = rows.get(call.usual), rows.get(call.large)
    if large and call.dense and large["threads"] < 1.7:
        yield f"{call.name}: threads give {large['threads']:.2f}x on large dense work"
    if usual and large:
        # Caches and freed memory flatter the smaller run, hence the floor and the allowance.
        for what, power, floor in (
            ("seconds", call.time_power, 0),
            ("megabytes", call.memory_power, 8),
        ):
            if (growth := large[what] / max(usual[what], floor)) > 1.6 * 10**power:
                yield f"{call.name}: {what} grow {growth:.0f}x, beyond the power {power}"


def public_calls():
    """Each exported function, and each method that kernfold defines for an exported class."""
    for package in (kernfold, *(import_module(f"kernfold.{name}") for name in SUBPACKAGES)):
        for name in set(package.__all__) - {"show_config"}:
            thing = getattr(package, name)
            if inspect.isfunction(thing):
                yield name
            elif inspect.isclass(thing):
                for method, function in inspect.getmembers(thing, inspect.isfunction):
                    public = (
                        not method.startswith(("_", "get_", "set_", "is_")) or method == "__call__"
                    )
                    if public and function.__module__.startswith("kernfold"):
                        yield f"{name}.{method}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="?", default="")
    parser.add_argument("--inputs", default="")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    table, found = [], []
    for call in calls.every_call(options.names):
        rows = {}
        for input in (input for input in call.inputs if re.search(options.inputs, str(input))):
            rows[input] = measure(call, input)
            print(line(rows[input]), flush=True)
        table += rows.values()
        found += faults(call, rows)

    table.sort(key=lambda row: row["ratio"])
    print("\nUnder 2x, worst first:", *(line(row) for row in table if row["ratio"] < 2), sep="\n")
    print("\nGrowth and threads:", *found, sep="\n")
    timed = {call.name.split()[0] for call in calls.CALLS}
    absent = sorted(name for name in set(public_calls()) - timed if re.search(options.names, name))
    print("\nNot timed:", *absent)
    path = Path(__file__).parents[1] / "build" / "sweep.csv"
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame(table).to_csv(path, index=False)


if __name__ == "__main__":
    main()
