"""Default fits of 100,000 and 1,000,000 rows: time, the process's peak memory, and error."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter

import numpy as np
from harness import seconds, show
from manifolds import held_out_error, manifold

from kernfold import BayesianGPLVM
from kernfold.latent import _minibatch


def fit(n):
    X, model, stepping = manifold(n), BayesianGPLVM(random_state=0), []
    step = _minibatch.Adam.step

    def timed_step(*arguments):
        stepping.append(perf_counter())
        step(*arguments)

    _minibatch.Adam.step = timed_step
    duration = seconds(lambda: model.fit(X), budget=0)
    error = held_out_error(model.impute)
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        f"{n:,} x 50: {show(duration)}, {show(np.median(np.diff(stepping)))} a step, "
        f"{model.n_active_components_} dimensions, {len(model.inducing_points_)} inducing points, "
        f"peak {peak / 1e6:.0f} MB ({peak / X.nbytes:.1f}x the data), "
        f"filled gaps err by {error:.2f}x the noise",
        flush=True,
    )
    return duration


if __name__ == "__main__":
    durations = []
    for n in (100_000, 1_000_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            durations.append(pool.submit(fit, n).result())
    print(f"ten times the rows take {durations[1] / durations[0]:.1f}x the time")
    print("targets at a million rows: 900 s, 11x the time, 5x the data, 2x the noise")
