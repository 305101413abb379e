"""Bytes that a Dask fit moves in each step, on a cluster of two worker processes on loopback.

They are read from the loopback interface's counter, so they include Dask's own messages, and every
hop counts. Run it when nothing else is using loopback.
"""

from time import perf_counter

import dask.array as da
import numpy as np
import psutil
from dask import config, delayed
from distributed import Client, LocalCluster, wait
from harness import show
from manifolds import held_out_error, manifold

from kernfold import BayesianGPLVM
from kernfold.latent import _minibatch

CHUNK = 20_000


def moment():
    return perf_counter(), psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def measure(n_chunks):
    chunks = [delayed(manifold)(CHUNK, seed=seed) for seed in range(n_chunks)]
    X = da.concatenate([da.from_delayed(chunk, (CHUNK, 50), float) for chunk in chunks]).persist()
    wait(X)
    moments, step = [moment()], _minibatch.Adam.step

    def watched_step(*arguments):
        moments.append(moment())
        step(*arguments)

    _minibatch.Adam.step = watched_step
    model = BayesianGPLVM(random_state=0).fit(X)
    _minibatch.Adam.step = step
    moments.append(moment())
    model.embedding_.sum().compute()
    first, *steps, _, placing = np.diff([*moments, moment()], axis=0)
    duration, moved = np.median(steps, axis=0)
    print(
        f"{len(X):,} x 50 ({X.nbytes / 1e6:.0f} MB) in {n_chunks} chunks, "
        f"{len(model.inducing_points_)} inducing points:\n"
        f"  before the steps: {show(first[0])}, {first[1] / 1e6:.1f} MB\n"
        f"  each of {model.n_steps_} steps: {show(duration)}, {moved / 1e6:.2f} MB\n"
        f"  computing embedding_: {show(placing[0])}, {placing[1] / 1e6:.1f} MB\n"
        f"  filled gaps err by {held_out_error(model.impute):.2f}x the noise",
        flush=True,
    )


if __name__ == "__main__":
    config.set({"distributed.scheduler.work-stealing": False})  # It moves chunks to idle workers.
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        for n_chunks in (8, 32):
            measure(n_chunks)
