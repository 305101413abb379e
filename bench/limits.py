"""On very large inputs: how soon a call is refused or interrupted, and whether it is right.

The last part reads an array of 17 GB, which takes little memory as hardly any of it is written.
"""

import resource
import signal
import sys
import warnings
from contextlib import suppress
from time import perf_counter

import numpy as np
from calls import sheet
from harness import show
from numpy.testing import assert_allclose
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

import kernfold as kf

WATCHED = 5  # Seconds of each call.


def deafness(call):
    """The longest that a signal waits for its handler, until the call ends or is interrupted."""
    times = [perf_counter()]

    def heard(*_):
        times.append(perf_counter())
        if times[-1] > times[0] + WATCHED:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, heard)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    with suppress(KeyboardInterrupt):
        call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return np.diff([*times, perf_counter()]).max()


def long_calls():
    (X, Z, y), (many, _, labels), (wide, _, few) = (
        sheet(8000, 30),
        sheet(300_000, 30),
        sheet(3000, 3000),
    )
    gapped = np.where(many > 0.9, np.nan, many)
    for kind in (kf.GFKClassifier, kf.LandmarkClassifier, kf.AlignmentClassifier):
        yield f"{kind.__name__}.fit, wide", lambda k=kind: k().fit(wide, few, X_target=wide + 1)
        yield f"{kind.__name__}.fit, tall", lambda k=kind: k().fit(many, labels, X_target=many + 1)
    for model in (kf.GPRegressor(), kf.GPLVM(n_inducing=None), kf.GPDM(), kf.ScaledGPLVM()):
        yield f"exact {type(model).__name__}.fit", lambda m=model: m.fit(X, Z[:, 0])
    for kind in (
        kf.GPLVM,
        kf.BayesianGPLVM,
        kf.WarpedMixture,
        kf.DiscriminativeGPLVM,
        kf.SupervisedLinearGPLVM,
        kf.SupervisedLinearGPLVMRegressor,
    ):
        yield f"{kind.__name__}.fit, wide", lambda k=kind: k().fit(wide, few)
        yield f"{kind.__name__}.fit, tall", lambda k=kind: k().fit(many, labels)
    wider = sheet(5000, 6000)[0]
    yield "exact GPLVM.fit, more columns than rows", lambda: kf.GPLVM(n_inducing=None).fit(wider)
    yield "GPRegressor.fit, more outputs than rows", lambda: kf.GPRegressor().fit(X[:5000], wider)
    yield "linear GPLVM.fit", lambda: kf.GPLVM(kernel="linear").fit(wide)
    yield "GPLVMAugmenter.fit_resample", lambda: kf.GPLVMAugmenter().fit_resample(X, y == 0)
    for model in (kf.GPLVM(), kf.BayesianGPLVM()):
        model.fit(X[:1000])
        for name in ("transform", "impute", "score_samples"):
            yield f"{type(model).__name__}.{name}", lambda m=model, n=name: getattr(m, n)(gapped)
    regressor = kf.GPRegressor(RBF() + WhiteKernel(), optimizer=None).fit(X[:4000], Z[:4000])
    yield "GPRegressor.predict", lambda: regressor.predict(many, return_std=True)
    yield "GPRegressor.sample_y", lambda: regressor.sample_y(X)
    yield "generalization_gap", lambda: kf.gp.generalization_gap(regressor)


def interrupts():
    for name, call in long_calls():
        wait = deafness(call)
        print(f"{name}: Ctrl-C waits {show(wait)} (target 1 s, {'met' if wait < 1 else 'MISSED'})")


def refusals():
    X, before = sheet(200_000, 30)[0], resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, before[1]))
    for model in (kf.GPRegressor(), kf.GPLVM(n_inducing=None), kf.GPDM(), kf.ScaledGPLVM()):
        start = perf_counter()
        try:
            model.fit(X, X[:, 0])
        except MemoryError as error:
            print(f"{type(model).__name__}, after {show(perf_counter() - start)}: {error}")
    resource.setrlimit(resource.RLIMIT_AS, before)


def indices():
    X, Z, y = sheet(100, 1024)
    huge = np.zeros((2**21 + len(X), 1024))
    huge[-len(X) :] = X
    for call in (
        kf.GeodesicFlowKernel(2).fit(X, X_target=X**2).transform,
        kf.GPRegressor(RBF(30.0), optimizer=None).fit(X[:8], Z[:8, 0]).predict,
        kf.GPLVM(kernel="linear").fit(X).transform,
        kf.SupervisedLinearGPLVM().fit(X, y).transform,
    ):
        assert_allclose(call(huge)[-len(X) :], call(X), atol=1e-9)
        print(f"{type(call.__self__).__name__}.{call.__name__} is right past entry 2^31")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (refusals, interrupts, indices):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
