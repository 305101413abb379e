"""Threads change no result, may share a model, and do not outnumber the cores.

`make sanitize` also runs this file under a race detector.
"""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier

import numpy as np
import pytest
from joblib import cpu_count
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, is_regressor
from sklearn.model_selection import GridSearchCV

import kernfold
from kernfold.adaptation._domains import DomainAwareEstimator
from reference.scores import curve

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

(X, T), NEW = curve(210), curve(130, seed=1)[0]  # Each is more than one tile.
GAPPED = np.where(np.random.default_rng(0).random(NEW.shape) < 0.1, np.nan, NEW)
MODELS = {
    name: (name, {})
    for name in kernfold.__all__
    if isinstance(kind := getattr(kernfold, name), type) and issubclass(kind, BaseEstimator)
} | {
    "inducing regression": ("GPRegressor", {"n_inducing": 20}),
    "inducing latents": ("GPLVM", {"n_inducing": 20}),
    "minibatches": ("BayesianGPLVM", {"batch_size": 100, "n_inducing": 10}),
    "kernel constraint": ("GPLVM", {"back_constraint": "kernel"}),
    "network constraint": ("GPLVM", {"back_constraint": "mlp"}),
}


def fit(name):
    model = getattr(kernfold, MODELS[name][0])(**MODELS[name][1])
    options = {"max_iter": 6, "n_components": 2, "random_state": 0}
    model.set_params(**{k: v for k, v in options.items() if k in model.get_params()})
    extra = {"X_target": NEW} if isinstance(model, DomainAwareEstimator) else {}
    return model.fit(X, T if is_regressor(model) else np.quantile(T, 0.4) < T, **extra)


fitted = cache(fit)


def answers(model):
    calls = {"transform": NEW, "predict": NEW, "predict_proba": NEW, "score_samples": NEW}
    calls |= {"impute": GAPPED[:40], "forecast": 20}
    found = [getattr(model, call)(rows) for call, rows in calls.items() if hasattr(model, call)]
    if hasattr(model, "sample"):
        found += model.inverse_transform(model.embedding_, return_std=True)
    if hasattr(model, "fit_resample"):
        found += pickle.loads(pickle.dumps(model)).fit_resample(X, np.quantile(T, 0.4) < T)
    return np.concatenate([np.ravel(part).astype(float) for part in found])


def at_once(function, count=3):
    together = Barrier(count)

    def run(_):
        together.wait()
        return function()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


@pytest.mark.parametrize("name", MODELS)
def test_one_model_serves_several_threads(name):
    unused = pickle.loads(pickle.dumps(fitted(name)))  # Whatever is built on first use is a race.
    for found in at_once(lambda: answers(unused)):
        assert_array_equal(found, answers(fitted(name)))


@pytest.mark.parametrize("name", MODELS)
def test_a_seed_gives_the_same_bits_whatever_else_is_running(name):
    for model in at_once(lambda: fit(name), 2):
        assert_array_equal(answers(model), answers(fitted(name)))


def test_the_workers_of_a_search_divide_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def threads(*_):
        from kernfold._native import core

        return core.max_threads()

    search = GridSearchCV(kernfold.GPRegressor(), {}, scoring=threads, n_jobs=2, cv=2, refit=False)
    assert search.fit(X[:20], T[:20]).best_score_ == max(cpu_count() // 2, 1)
