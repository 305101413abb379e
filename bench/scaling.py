"""How large jobs speed up with threads, and whether any call of the sweep slows down with them.

python bench/scaling.py [jobs | calls] [pattern of names]
"""

import re
import sys
import warnings
from functools import partial

import numpy as np
from calls import every_call, sheet
from harness import seconds, show
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from threadpoolctl import ThreadpoolController

import kernfold as kf
from kernfold._native import core

MOST = core.max_threads()
COUNTS = sorted({min(2**power, MOST) for power in range(8)})
NOISE = 1.15


def jobs():
    """Each name, and a function that prepares its call."""
    kernel = 1.0 * RBF([1.0, 1.0]) + WhiteKernel(0.1)

    def likelihood(rows):
        Y, Z, _ = sheet(rows, 12)
        return partial(kf.gp.ExactLikelihood(Y, kernel), Z, kernel.theta)

    def bound(rows):
        Y, Z, _ = sheet(rows, 12)
        spread = np.full(Z.shape, 0.1)
        return partial(kf.gp.VariationalBound(Y, kernel), Z, spread, Z[:100], kernel.theta)

    def fit(kind, rows, **options):
        X, Z, y = sheet(rows, 12)
        target = Z[:, 0] * Z[:, 1] if "Regressor" in kind.__name__ else y
        return partial(kind(random_state=0, **options).fit, X, target)

    def adapt(kind, rows):
        X, _, y = sheet(rows, 800)
        return partial(kind().fit, X, y, X_target=np.tanh(sheet(rows, 800, 1)[0] + 0.5))

    def predict(rows, **options):
        Y, Z, _ = sheet(2000, 1)
        model = kf.GPRegressor(kernel, optimizer=None).fit(Z, Y)
        return partial(model.predict, sheet(rows, 1, 1)[1], **options)

    def use(method, rows):
        X = sheet(rows, 12, 1)[0]
        return partial(getattr(fit(kf.GPLVM, 1000)(), method), np.where(X > 0.9, np.nan, X))

    for rows in (1000, 4000):
        yield f"ExactLikelihood, {rows:,} rows", partial(likelihood, rows)
    yield "VariationalBound, 50,000 rows", partial(bound, 50_000)
    yield "GPRegressor.predict with std, 10,000 rows", partial(predict, 10_000, return_std=True)
    yield "GPRegressor.predict with covariance, 3,000 rows", partial(predict, 3000, return_cov=True)
    for method in ("transform", "impute"):
        yield f"GPLVM.{method}, 3,000 rows", partial(use, method, 3000)
    for kind, rows, options in (
        (kf.GPRegressor, 1500, {}),
        (kf.GPRegressor, 30_000, {"n_inducing": 100}),
        (kf.GPLVM, 1000, {}),
        (kf.GPLVM, 20_000, {}),
        (kf.BayesianGPLVM, 2000, {}),
        (kf.GPDM, 800, {}),
        (kf.ScaledGPLVM, 800, {}),
        (kf.WarpedMixture, 200, {}),
        (kf.DiscriminativeGPLVM, 1000, {}),
        (kf.SupervisedLinearGPLVM, 1000, {}),
    ):
        yield f"{kind.__name__}.fit, {rows:,} rows", partial(fit, kind, rows, **options)
    for kind in (kf.GFKClassifier, kf.LandmarkClassifier, kf.AlignmentClassifier):
        yield f"{kind.__name__}.fit, 2,000 rows a domain", partial(adapt, kind, 2000)


def timings(call, counts, budget, pools=ThreadpoolController()):  # noqa: B008
    for count in counts:
        with pools.limit(limits=count):
            yield seconds(call, budget, rest=0)


def time_jobs(pattern):
    print("Time on one thread, and the gain from", *COUNTS[1:])
    for name, prepare in jobs():
        if re.search(pattern, name):
            one, *more = reversed(list(timings(prepare(), COUNTS[::-1], 0.4)))
            print(f"{name:50}{show(one):>9}", *(f"{one / time:5.1f}" for time in more), flush=True)


def time_calls(pattern):
    gains = []
    for call in every_call(pattern):
        for input in (input for input in call.inputs if input.form == "C"):
            most, one = timings(call.prepare(input).ours, (MOST, 1), 0.03)
            gains.append(one / most)
            if gains[-1] < 1 / NOISE:
                print(f"{call.name:45}{input!s:16}{show(one):>10} {gains[-1]:.2f}", flush=True)
    slower = sum(gain < 1 / NOISE for gain in gains)
    print(f"{slower} of {len(gains)} inputs are slower on {MOST} threads than on one")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, part in (("jobs", time_jobs), ("calls", time_calls)):
        if sys.argv[1:2] in ([], [name]):
            part("".join(sys.argv[2:]))
