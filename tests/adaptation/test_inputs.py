"""Every public call, on the containers and the awkward tables that users pass."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import kernfold
from kernfold import _memory, adaptation


def estimator(kind, method, **parameters):
    def run(Xs, ys, Xt):
        return getattr(getattr(kernfold, kind)(**parameters).fit(Xs, ys, X_target=Xt), method)(Xt)

    return run


def function(name):
    return lambda Xs, ys, Xt: getattr(adaptation, name)(Xs, Xt)


def flow_angles(Xs, ys, Xt):
    return kernfold.GeodesicFlowKernel().fit(Xs, X_target=Xt).angles_


UNITLESS = {
    "scale": estimator("DomainScaler", "transform"),
    "angles": flow_angles,
    "gfk": estimator("GFKClassifier", "predict_proba"),
    "pls": estimator("GFKClassifier", "predict_proba", source_subspace="pls"),
    "landmark": estimator("LandmarkClassifier", "predict_proba"),
    "alignment": estimator("AlignmentClassifier", "predict_proba"),
    "select": lambda Xs, ys, Xt: adaptation.select_landmarks(Xs, ys, Xt).mmd_weighted,
    **{name: function(name) for name in ("mmd", "rank_of_domain", "subspace_disagreement")},
}
CALLS = UNITLESS | {
    "restore": estimator("DomainScaler", "inverse_transform"),
    "flow": estimator("GeodesicFlowKernel", "transform"),
    "sampled": estimator("SampledGeodesicFlow", "transform"),
}


def frame(X, dtype=float):
    return pd.DataFrame(X).add_prefix("x").astype(dtype)


def read_only(X):
    return np.broadcast_to(X, X.shape)


FORMS = {
    "Fortran": np.asfortranarray,
    "strided": lambda X: read_only(np.repeat(X[::-1], 2, axis=1)[::-1, ::2]),
    "read-only": read_only,
    "big-endian": lambda X: X.astype(">f8"),
    "float32": lambda X: X.astype(np.float32),
    "integers": lambda X: X.astype(np.int16),
    "lists": np.ndarray.tolist,
    "frame": frame,
    "nullable": lambda X: frame(X, "Int64"),
    "mixed frame": lambda X: frame(X).astype({"x1": "Float64", "x2": int}),
}


@pytest.fixture(scope="module")
def whole_numbers():
    """Large enough for the core to reorder, with sizes that leave remainders."""
    rng, y = np.random.default_rng(0), np.arange(131) % 3
    centres = rng.normal(size=(3, 35))
    Xs, Xt = (np.round(20 * rng.normal(centres[y], spread)) for spread in (1, 1.3))
    return Xs, y, Xt


@pytest.mark.parametrize("call", CALLS)
def test_the_container_changes_nothing(call, whole_numbers):
    Xs, ys, Xt = whole_numbers
    expected = CALLS[call](Xs, ys, Xt)
    for name, form in FORMS.items():
        assert_allclose(CALLS[call](form(Xs), ys, form(Xt)), expected, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("call", UNITLESS)
@pytest.mark.parametrize("unit, offset", [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_units_and_offsets_change_nothing(call, unit, offset, whole_numbers):
    Xs, ys, Xt = whole_numbers
    found = UNITLESS[call](unit * Xs + offset, ys, unit * Xt + offset)
    assert_allclose(found, UNITLESS[call](Xs, ys, Xt), atol=1e-2 if call == "landmark" else 1e-6)


@pytest.mark.parametrize("call", CALLS)
def test_gaps_and_reordered_columns_are_refused_by_cause(call, whole_numbers):
    Xs, ys, Xt = whole_numbers
    for dtype, gap in [("Float64", pd.NA), (float, np.nan)]:
        gapped = frame(Xt, dtype)
        gapped.iloc[-1, -1] = gap
        with pytest.raises(ValueError, match="contains NaN"):
            CALLS[call](frame(Xs), ys, gapped)
    with pytest.raises(ValueError, match="feature names must match"):
        CALLS[call](frame(Xs), ys, frame(Xt).iloc[:, ::-1])


def test_new_rows_must_have_the_training_columns(whole_numbers):
    Xs, ys, Xt = whole_numbers
    model = kernfold.GFKClassifier().fit(frame(Xs), ys, X_target=frame(Xt))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame(Xt).iloc[:, ::-1])
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(Xt)


def test_a_frame_of_sparse_columns_stays_sparse():
    X = frame(np.eye(4), pd.SparseDtype(float, 0))
    assert sparse.issparse(kernfold.DomainScaler(with_mean=False).fit_transform(X, X_target=X))


AWKWARD = {
    "two rows": lambda X: X[:2],
    "one column": lambda X: X[:, :1],
    "repeated rows": lambda X: X[np.arange(len(X)) % 3],
    "constant columns": lambda X: X * (np.arange(X.shape[1]) % 2),
    "rank one": lambda X: X[:, :1] * X[:1],
    "one outlier": lambda X: X * np.where(np.arange(len(X)) == 0, 1e12, 1)[:, None],
    "uneven columns": lambda X: X * np.geomspace(1e-12, 1e12, X.shape[1]),
    "few values": np.sign,
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("case", AWKWARD)
@settings(max_examples=3)
@given(seed=st.integers(0, 99), width=st.sampled_from([4, 15, 40]))
def test_awkward_tables_give_finite_results(call, case, seed, width):
    Xs, Xt = map(AWKWARD[case], np.random.default_rng(seed).normal(size=(2, 30, width)))
    assert np.isfinite(CALLS[call](Xs, np.arange(len(Xs)) % 3, Xt)).all()


def test_large_results_are_refused_with_advice(monkeypatch):
    X = np.random.default_rng(0).normal(size=(100_000, 2))
    flow = kernfold.SampledGeodesicFlow(1, n_steps=10**7).fit(X[:9], X_target=X[9:18])
    with pytest.raises(MemoryError, match="Transform fewer rows"):
        flow.transform(X)
    monkeypatch.setattr(_memory, "memory_left", lambda: 2**26)
    with pytest.raises(MemoryError, match="Use fewer rows"):
        adaptation.mmd(wide := np.zeros((5000, 1000)), wide)
