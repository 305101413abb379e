"""Every estimator on awkward data gives finite results, or an error that names the cause."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, is_regressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

import kernfold
from kernfold.adaptation._domains import DomainAwareEstimator
from reference.scores import curve

ESTIMATORS = [
    kind
    for kind in (getattr(kernfold, name) for name in kernfold.__all__)
    if isinstance(kind, type) and issubclass(kind, BaseEstimator)
]
CALLS = ("transform", "predict", "predict_proba", "impute", "score_samples")


def with_entries(where, value):
    def change(X):
        X = X.copy()
        X[where] = value
        return X

    return change


def read_only(X):
    X = np.repeat(X, 2, axis=1)[:, ::2]
    X.flags.writeable = False
    return X


# Every estimator must accept these.
ORDINARY = {
    "repeated rows": lambda X: np.repeat(X[::2], 2, axis=0)[: len(X)],
    "a constant column": with_entries(np.s_[:, 0], 0.1),
    "tiny units": lambda X: X * 1e-12,
    "huge units": lambda X: X * 1e12,
    "an offset": lambda X: X + 1e9,
    "an outlier": with_entries(np.s_[-1, -1], 1e6),
    "whole numbers": lambda X: np.round(2 * X).astype(np.int8),
    "single precision": lambda X: np.asfortranarray(X, np.float32),
    "read-only and strided": read_only,
    "nullable": lambda X: pd.DataFrame(X).astype("Float64"),
}
# An estimator may refuse these, in words that name them.
EXTREME = {
    "one row": (lambda X: X[:1], "sample|row|class"),
    "two rows": (lambda X: X[[0, -1]], "sample|row|class"),
    "one column": (lambda X: X[:, :1], "feature|column|n_components"),
    "rank one": (lambda X: X[:, -1:] * np.arange(1, X.shape[1] + 1), "n_components"),
    "all constant": (np.ones_like, "constant|var|same|equal|distinct"),
    "a missing row": (with_entries(np.s_[3], np.nan), "NaN|Row 3"),
    "a missing column": (with_entries(np.s_[:, 1], np.nan), "NaN"),
    "infinity": (with_entries(np.s_[2, 2], np.inf), "infinity"),
}

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)


def exercise(kind, change, seed):
    (rows, t), model = curve(24, seed=seed), kind()
    X, new = change(rows[np.argsort(t)]), change(curve(24, seed=seed + 1)[0])
    before, y = np.array(X), np.arange(len(X)) * 2 // len(X)
    options = {"max_iter": 15, "n_components": 2, "random_state": 0}
    if isinstance(model, DomainAwareEstimator):
        options = {"n_components": 1} if kind is kernfold.SampledGeodesicFlow else {}
    model.set_params(**{k: v for k, v in options.items() if k in model.get_params()})

    if hasattr(model, "fit_resample"):
        results = [model.fit_resample(X, y * (np.arange(len(y)) % 4 > 0))[0][len(y) :]]
    else:
        extra = {"X_target": new} if isinstance(model, DomainAwareEstimator) else {}
        model.fit(X, y + np.linspace(0, 1, len(y)) if is_regressor(model) else y, **extra)
        results = [getattr(model, call)(new) for call in CALLS if hasattr(model, call)]
    if hasattr(model, "sample"):
        results += [model.sample(3), *model.inverse_transform(model.embedding_, return_std=True)]
    assert all(np.isfinite(np.asarray(result, dtype=float)).all() for result in results)
    assert_array_equal(X, before)


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("name", ORDINARY)
@settings(max_examples=2)
@given(seed=st.integers(0, 999))
def test_ordinary_trouble_gives_finite_results(kind, name, seed):
    exercise(kind, ORDINARY[name], seed)


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("name", EXTREME)
def test_extreme_input_works_or_is_named(kind, name):
    change, cause = EXTREME[name]
    try:
        exercise(kind, change, 0)
    except ValueError as error:
        assert re.search(cause, str(error)), error


def small_fit(kind, X, **options):
    model, y = kind(), np.arange(len(X)) % 2
    options |= {"max_iter": 3, "n_components": 1, "random_state": 0}
    model.set_params(**{k: v for k, v in options.items() if k in model.get_params()})
    extra = {"X_target": X * 2} if isinstance(model, DomainAwareEstimator) else {}
    return model.fit(X, y, **extra), [call for call in CALLS if hasattr(model, call)], extra


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_reordered_columns_are_refused_and_a_failed_fit_changes_nothing(kind):
    X = pd.DataFrame(curve(24)[0]).add_prefix("x")
    model, calls, extra = small_fit(kind, X)
    before = [getattr(model, call)(X) for call in calls]
    with pytest.raises(ValueError, match="infinity"):
        model.fit(X.iloc[:, :3] + np.inf, np.arange(24) % 2, **extra)
    assert_array_equal(model.feature_names_in_, X.columns)
    for call, expected in zip(calls, before, strict=True):
        assert_array_equal(getattr(model, call)(X), expected)
        assert_allclose(getattr(model, call)(X.astype("Float64")), expected, atol=1e-12)
        with pytest.raises(ValueError, match="feature names"):
            getattr(model, call)(X.iloc[:, ::-1])


@pytest.mark.parametrize("kind", [kind for kind in ESTIMATORS if kind is not kernfold.DomainScaler])
def test_a_fit_shows_one_bar_if_asked_and_otherwise_nothing(kind, capfd, monkeypatch):
    from tqdm import auto

    bars, real = [], auto.tqdm
    monkeypatch.setattr(auto, "tqdm", lambda **options: bars.append(options) or real(**options))
    X = curve(24)[0]
    small_fit(kind, X)
    assert capfd.readouterr() == ("", "")
    model = small_fit(kind, X, verbose=True)[0]
    if hasattr(model, "fit_resample") and not bars:
        model.fit_resample(X, np.arange(24) % 3 > 0)
    assert len(bars) == 1 and capfd.readouterr().err


@pytest.mark.parametrize("factor, offset", [(1e-12, 0), (1e12, 0), (1, 1e9)])
@settings(max_examples=3)
@given(seed=st.integers(0, 999))
def test_each_call_of_the_regressor_follows_the_units(factor, offset, seed):
    X, t = curve(40, seed=seed)
    y = np.sin(t) + np.random.default_rng(seed).normal(0, 0.1, 40)

    def results(factor, offset):
        rows = X * factor + offset
        model = kernfold.GPRegressor().fit(rows[:30], y[:30] * factor + offset)
        gap = kernfold.gp.generalization_gap(model, sizes=[10])
        means = [*model.leave_one_out(), *model.predict(rows), *model.sample_y(rows[35:36])[0]]
        spreads = [
            *model.leave_one_out(return_std=True)[1],
            *model.predict(rows, return_cov=True)[1].diagonal() ** 0.5,
            *np.sqrt([gap.leave_one_out_error, gap.optimism, *gap.learning_curve]),
        ]
        return np.r_[np.subtract(means, offset), spreads] / factor

    assert_allclose(results(factor, offset), results(1, 0), atol=2e-3)


@pytest.mark.parametrize("name", [*ORDINARY, *EXTREME])
def test_the_likelihoods_are_finite_or_name_the_cause(name):
    change, kernel = ORDINARY.get(name) or EXTREME[name][0], RBF() + WhiteKernel()
    X = change(curve(24)[0])
    calls = [
        lambda: kernfold.gp.ExactLikelihood(X, kernel)(X, kernel.theta),
        lambda: kernfold.gp.VariationalBound(X, kernel)(X, np.ones(X.shape), X[:5], kernel.theta),
    ]
    for call in calls:
        if np.isfinite(np.asarray(X, dtype=float)).all():
            assert all(np.isfinite(part).all() for part in call())
        else:
            with pytest.raises(ValueError, match="NaN or infinity"):
                call()
