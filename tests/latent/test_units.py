"""The change of units in the core, and results that follow the data's units."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernfold import GPLVM, BayesianGPLVM
from kernfold.latent._rows import distinct_rows
from kernfold.latent._units import Units
from reference.scores import curve, hide

MODELS = {
    "exact": lambda: GPLVM(1),
    "linear": lambda: GPLVM(kernel="linear"),
    "constrained": lambda: GPLVM(1, back_constraint="kernel"),
    "inducing": lambda: GPLVM(1, n_inducing=15, random_state=0),
    "bayesian": lambda: BayesianGPLVM(2, n_inducing=15, random_state=0),
}


def _as_field(rows):
    """Entries that lie at odd addresses."""
    records = np.zeros(rows.shape, [("flag", "i1"), ("value", "f8")])
    records["value"] = rows
    return records["value"]


FORMS = {
    "Fortran": np.asfortranarray,
    "float32": np.float32,
    "integers": np.int16,
    "big-endian": lambda rows: rows.astype(">f8"),
    "reversed": lambda rows: rows[::-1, ::-1],
    "repeated": lambda rows: np.broadcast_to(rows[0], rows.shape),
    "field": _as_field,
}
# Multiples of 2^-10, which an offset of 1e9 leaves exact.
X, NEW = (np.round(curve(64, seed=seed)[0] * 1024) / 1024 for seed in (0, 1))


@pytest.mark.parametrize("n, d", [(1, 2), (7, 9), (5000, 13), (3, 40_000)])
@pytest.mark.parametrize("constant", [False, True])
def test_conversions_match_numpy(n, d, constant):
    rng = np.random.default_rng(0)
    rows, mean, scale = rng.normal(size=(n, d)), rng.normal(size=d), rng.uniform(1, 2, d)
    scale[0] *= not constant
    units, kept = Units(mean, scale), scale > 0
    Y, W = (rows - mean)[:, kept] / scale[kept], rng.normal(size=(kept.sum(), 3))
    assert_array_equal(units.to_model(np.asfortranarray(rows)), Y)
    assert_array_equal(np.isnan(units.to_model(hide(rows))), np.isnan(hide(rows))[:, kept])
    assert_allclose(units.to_data(Y), np.where(kept, rows, mean), atol=1e-14)
    assert_allclose(units.deviations(Y[:, :1]), Y[:, :1] * scale)
    assert_allclose(units.project(rows, W), Y @ W, atol=1e-10)


@pytest.mark.parametrize("d", [3, 16, 45])
@pytest.mark.parametrize("form", FORMS)
def test_rows_give_the_same_bits_however_they_are_held(d, form):
    rng = np.random.default_rng(0)
    held = FORMS[form](rng.integers(-99, 99, (77, d)).astype(np.float64))
    rows, W = np.array(held, np.float64, order="C"), rng.normal(size=(d, 3))
    units, some = Units(rng.normal(size=d), rng.uniform(1, 2, d)), np.array([70, 2])
    assert_array_equal(units.to_model(held, some), units.to_model(rows)[some])
    assert_array_equal(units.project(held[5:], W), units.project(rows, W)[5:])


def test_rows_that_differ_only_in_a_zeros_sign_are_repeats():
    assert_array_equal(distinct_rows(np.array([[0.0, 1], [2, 1], [-0.0, 1]]))[1], [0, 1, 0])


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("factor, offset", [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_every_call_follows_the_units(name, factor, offset):
    def results(factor, offset):
        model, new = MODELS[name]().fit(X * factor + offset), hide(NEW, 0.2) * factor + offset
        Z = model.transform(new)
        mean, std = model.inverse_transform(Z, return_std=True)
        filled, spread = model.impute(new, return_std=True)
        rows = [(rows - offset) / factor for rows in (mean, filled, model.sample(64, 0))]
        scores = model.score_samples(new) + np.log(factor) * np.sum(~np.isnan(new), axis=1)
        return np.column_stack([Z, *rows, std / factor, spread / factor, scores])

    assert_allclose(results(factor, offset), results(1, 0), atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_frames_may_be_nullable_but_not_reordered(name):
    train, new = (pd.DataFrame(rows, columns=list("abcde")) for rows in (X, hide(NEW)))
    model = MODELS[name]().fit(train.astype("Float64"))
    for call in (model.transform, model.impute, model.score_samples):
        assert_array_equal(call(new.astype("Float64")), call(new))
        with pytest.raises(ValueError, match="same order"):
            call(new[list("badce")])


def test_a_fitted_model_ignores_a_later_change_of_its_dimension():
    model = MODELS["bayesian"]().fit(X)
    expected = model.transform(NEW)
    assert_array_equal(model.set_params(n_components=5).transform(NEW), expected)
