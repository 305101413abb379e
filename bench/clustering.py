"""The warped mixture's speed: a step beside plain NumPy, default fits, and calls on new rows."""

import sys
from pathlib import Path

import numpy as np
from harness import compare, seconds, show
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KernelDensity

from kernfold import WarpedMixture
from kernfold._native import core
from kernfold.latent._warp import _MOST_LEAPS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference import warped as reference


def one_step(n, steps=20):
    """Both draw the number of leaps from one range. Ours also tries two splits or merges."""
    X, sides = make_moons(n, noise=0.05, random_state=0)
    warp, rng = WarpedMixture(random_state=0)._warp(X), np.random.default_rng(0)
    chain = warp.chain(*warp.settle([(X, sides)]))
    core.advance_chains([chain], 50, True)
    state = chain.point, X, chain.labels, warp.prior, warp.kernel.bounds, rng, 1e-3, _MOST_LEAPS
    ours = seconds(lambda: core.advance_chains([chain], steps, False), 0.5) / steps
    theirs = seconds(lambda: [reference.step(*state) for _ in range(steps)]) / steps
    compare(f"a step at {n} rows", ours, "NumPy", theirs, 10)


def fit(n, limit=None):
    X, sides = make_moons(n, noise=0.07, random_state=1)
    model = WarpedMixture(random_state=0)
    time = seconds(lambda: model.fit(X), budget=1e-3)
    verdict = f" (target {limit} s, {'met' if time < limit else 'MISSED'})" if limit else ""
    score = adjusted_rand_score(sides, model.labels_)
    print(
        f"default fit of {n:,} rows: {show(time)}{verdict}, adjusted Rand {score:.2f}", flush=True
    )
    return model, X


if __name__ == "__main__":
    one_step(100)
    fit(100)
    fit(300, limit=60)
    model, X = fit(5000)
    new = make_moons(10_000, noise=0.07, random_state=2)[0]
    peer = KernelDensity(bandwidth=0.04).fit(X)
    ours, theirs = (seconds(lambda m=m: m.score_samples(new), 0.3) for m in (model, peer))
    compare("score_samples of 10,000 rows", ours, "KernelDensity", theirs, 2)
    for name, argument in ("predict", new), ("transform", new), ("sample", len(new)):
        time = seconds(lambda name=name, argument=argument: getattr(model, name)(argument), 0.2)
        print(f"{name} of 10,000 rows: {show(time)}")
