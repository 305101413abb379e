"""The three supervised embeddings, judged on rows that they have not seen."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from sklearn.datasets import load_digits, load_iris, load_wine, make_circles, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.manifold import trustworthiness
from sklearn.metrics import log_loss
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernfold import (
    GPLVM,
    DiscriminativeGPLVM,
    SupervisedLinearGPLVM,
    SupervisedLinearGPLVMRegressor,
    load,
    save,
)
from kernfold.latent import _discriminative
from kernfold.latent._directions import steepest_directions
from reference.scores import hide, neighbour_errors
from reference.supervised import draw

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
CLASSIFIERS = [DiscriminativeGPLVM, SupervisedLinearGPLVM]
MODELS = [*CLASSIFIERS, SupervisedLinearGPLVMRegressor]
WINE, WINE_LABELS = load_wine(return_X_y=True)
FEW = draw(WINE_LABELS, 12, 0)


def two_directions(n, seed=0):
    rng = np.random.default_rng(seed)
    X, axes = rng.normal(size=(n, 10)), np.linalg.qr(rng.normal(size=(10, 2)))[0]
    a, b = (X @ axes).T
    return X, np.sin(2 * a) + b**2 / 2 + 0.1 * rng.normal(size=n), axes


@parametrize_with_checks([model() for model in MODELS])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_on_oil_flow_both_make_no_more_errors_than_the_best_peer(oil_flow):
    (X, y), (X_new, y_new) = oil_flow("Trn"), oil_flow("Tst")
    peers = [LinearDiscriminantAnalysis(), NeighborhoodComponentsAnalysis(2), GPLVM()]
    theirs, ours = np.zeros(3), np.zeros((2, 2))
    for seed in range(5):
        rows = draw(y, 50, seed)

        def errors(model, rows=rows):
            Z = model.fit_transform(X[rows], y[rows])
            return neighbour_errors(Z, y[rows], model.transform(X_new), y_new)

        theirs += [errors(peer) for peer in peers]
        for row, model in zip(ours, (kind() for kind in CLASSIFIERS), strict=True):
            row += [errors(model), np.sum(model.predict(X_new) != y_new)]
    assert ours.max() <= theirs.min()


@pytest.mark.parametrize("kind, least", [(DiscriminativeGPLVM, 0.9), (SupervisedLinearGPLVM, 0.55)])
def test_ten_digits_in_two_dimensions(kind, least):
    X, y = load_digits(return_X_y=True)
    rows = draw(y, 10, 0)
    model = kind().fit(X[rows], y[rows])
    assert model.score(X[~rows], y[~rows]) > least
    wrong = neighbour_errors(model.embedding_, y[rows], model.transform(X[~rows]), y[~rows])
    assert wrong < (1 - least) * np.sum(~rows)
    assert log_loss(y[~rows], model.predict_proba(X[~rows])) < 3 * (1 - least) + 0.1


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_rings_among_idle_columns_are_told_apart(kind):
    X, y = make_circles(700, noise=0.08, factor=0.4, random_state=0)
    X = np.c_[X, 0.5 * np.random.default_rng(0).normal(size=(700, 4))]
    model = kind().fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.95
    assert neighbour_errors(model.embedding_, y[:200], model.transform(X[200:]), y[200:]) < 25


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_labels_that_mean_nothing_give_no_confidence(kind):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 5)), rng.integers(2, size=600)
    assert log_loss(y[150:], kind().fit(X[:150], y[:150]).predict_proba(X[150:])) < 0.8


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_repeats_with_other_labels_and_a_class_of_one_row(kind):
    X, y = load_iris(return_X_y=True)
    model = kind().fit(np.r_[X, X[:3], [[9, 9, 9, 9]]], np.r_[y, 1, 1, 2, 3])
    assert model.score(X, y) > 0.93
    assert_array_equal(model.embedding_[:3], model.embedding_[150:153])


@pytest.mark.parametrize("per_class, least", [(1, 0.55), (2, 0.65)])
def test_one_or_two_rows_a_class_are_enough_to_learn_from(per_class, least):
    X, y = load_digits(return_X_y=True)
    rows = draw(y, per_class, 0)
    assert DiscriminativeGPLVM().fit(X[rows], y[rows]).score(X[~rows], y[~rows]) > least


@pytest.mark.parametrize("kind", MODELS)
def test_a_saved_model_gives_the_same_results(kind, tmp_path):
    model = kind().fit(WINE[FEW], WINE_LABELS[FEW])
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert_array_equal(loaded.transform(WINE), model.transform(WINE))
    assert_array_equal(loaded.predict(WINE), model.predict(WINE))


@pytest.mark.parametrize("kind", MODELS)
@settings(max_examples=4)
@given(factor=st.sampled_from([1e-12, 0.3, 1e12]), offset=st.floats(-100, 100))
def test_units_change_nothing(kind, factor, offset):
    moved = factor * (WINE + offset)
    model, other = (kind().fit(X[FEW], WINE_LABELS[FEW]) for X in (WINE, moved))
    assert_allclose(other.transform(moved), model.transform(WINE), atol=1e-4)


@pytest.mark.parametrize("kind", MODELS)
def test_a_far_offset_nullable_columns_and_their_order(kind):
    frame = pd.DataFrame(WINE + 1e9).add_prefix("c").astype("Float64")
    labels = pd.Series(WINE_LABELS, dtype="Int64")
    model, plain = kind().fit(frame[FEW], labels[FEW]), kind().fit(WINE[FEW], WINE_LABELS[FEW])
    assert np.mean(np.abs(model.predict(frame) - plain.predict(WINE))) < 0.02
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])
    frame.iloc[0, 0] = labels[1] = pd.NA
    if kind is DiscriminativeGPLVM:
        assert model.predict(frame)[0] == 0
    else:
        with pytest.raises(ValueError, match="NaN"):
            model.predict(frame)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(WINE, labels)


@pytest.mark.parametrize("kind", MODELS)
def test_every_call_shows_one_bar_and_gives_the_same_in_blocks(kind, capsys):
    silent, loud = (kind(verbose=v).fit(WINE[FEW], WINE_LABELS[FEW]) for v in (False, True))
    capsys.readouterr()
    for call in ("transform", "predict", "predict_proba", "predict_log_proba"):
        if hasattr(kind, call):
            many = getattr(loud, call)(np.tile(WINE, (25, 1)))
            assert_allclose(many[-178:], getattr(silent, call)(WINE), atol=1e-9)
            assert capsys.readouterr().err.count("\n") == 1


def test_more_classes_than_can_be_laid_out_are_refused():
    X = np.random.default_rng(0).normal(size=(12_000, 3))
    with pytest.raises(ValueError, match="6,000 classes"):
        DiscriminativeGPLVM().fit(X, np.arange(12_000) // 2)


@pytest.mark.parametrize("seed", range(4))
def test_the_steepest_directions_are_near_the_plane(seed):
    X, y, axes = two_directions(200, seed)
    found = steepest_directions(X, (y[:, np.newaxis] - y.mean()) / y.std())
    assert subspace_angles(found[:, :2], axes).max() < 0.3


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_frames_names_and_pickles(kind):
    frame = pd.DataFrame(WINE).add_prefix("c").assign(constant=1)
    names = pd.Series(np.array(["z", "b", "m"])[WINE_LABELS], dtype="category")
    model = kind().set_output(transform="pandas").fit(frame[FEW], names[FEW])
    plain = kind().fit(WINE[FEW], WINE_LABELS[FEW])
    copy = pickle.loads(pickle.dumps(model))
    assert_allclose(copy.predict_proba(frame)[:, [2, 0, 1]], plain.predict_proba(WINE), atol=1e-3)
    assert copy.transform(frame).shape == (178, 2)
    assert copy.score(frame, names) > 0.9


@pytest.mark.parametrize("kind", MODELS)
def test_one_bar_a_warning_when_cut_short_and_other_kernels_and_starts(kind, capsys):
    X, y = WINE[FEW], WINE_LABELS[FEW]
    for options in (
        {"init": "random"},
        {"init": X[:, :2]},
        {"kernel": 9 * Matern([1, 2], "fixed")},
    ):
        assert kind(random_state=0, **options).fit(X, y).score(WINE, WINE_LABELS) > 0.6
    assert capsys.readouterr() == ("", "")
    with pytest.warns(ConvergenceWarning):
        kind(max_iter=2, verbose=True).fit(X, y)
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    "kind, options, message",
    [
        *((kind, {"n_components": 14}, "too many") for kind in MODELS),
        *((kind, {"init": "lda"}, "init must be") for kind in MODELS),
        *((kind, {"kernel": "rbf"}, "kernel object") for kind in MODELS),
        *((kind, {"kernel": RBF([1, 1, 1])}, "3 dimensions") for kind in MODELS),
        (DiscriminativeGPLVM, {"separation": -1}, "separation must"),
        (DiscriminativeGPLVM, {"separation": np.nan}, "separation must"),
        (SupervisedLinearGPLVM, {"alpha": 0}, "alpha must"),
        (SupervisedLinearGPLVM, {"n_inducing": 0.5}, "n_inducing must"),
        (SupervisedLinearGPLVMRegressor, {"alpha": "best"}, "alpha must"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_the_fit_alone(kind, options, message):
    model = kind().fit(WINE[FEW], WINE_LABELS[FEW])
    before = model.predict(WINE)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(WINE, WINE_LABELS)
    assert_array_equal(model.predict(WINE), before)


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize(
    "y, message",
    [("aaaa", "1 class"), (["a", "b", None, "a"], "missing"), ([0, 1, 0.5, 1], "type")],
)
def test_bad_labels_are_named(kind, y, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(WINE[:4], list(y))


def test_separation_tightens_classes_and_the_default_keeps_their_insides(oil_flow):
    X, y = (part[:200] for part in oil_flow("Trn"))
    shares = []
    for separation in (0, "auto", 100):
        Z = DiscriminativeGPLVM(separation=separation).fit_transform(X, y)
        shares.append(
            np.mean([Z[y == c].var(axis=0).sum() for c in range(3)]) / Z.var(axis=0).sum()
        )
        if separation == "auto":
            assert min(trustworthiness(X[y == c], Z[y == c]) for c in range(3)) > 0.9
    assert shares[0] > 2 * shares[1] > 4 * shares[2]


def test_the_discriminative_model_takes_gaps_and_generates(oil_flow):
    (X, y), (X_new, y_new) = oil_flow("Trn"), oil_flow("Tst")
    model = DiscriminativeGPLVM().fit(hide(X[:200], 0.05), y[:200])
    gapped = hide(X_new[:300], 0.15)
    assert model.score(gapped, y_new[:300]) > 0.92
    assert np.std(model.impute(gapped) - X_new[:300]) < 0.2 * X.std()
    assert np.std(model.inverse_transform(model.embedding_) - X[:200]) < 0.4 * X.std()
    assert_allclose(model.sample(2000, 0).mean(axis=0), X.mean(axis=0), atol=0.15)


def test_rows_beyond_the_layout_still_teach_the_classifier(oil_flow, monkeypatch):
    monkeypatch.setattr(_discriminative, "_LAYOUT_ROWS", 60)
    monkeypatch.setattr(_discriminative, "_ENCODER_ROWS", 700)
    (X, y), (X_new, y_new) = oil_flow("Trn"), oil_flow("Tst")
    model = DiscriminativeGPLVM().fit(X, y)
    assert model.score(X_new, y_new) > 0.993
    assert_allclose(model.transform(X), model.embedding_)
    assert neighbour_errors(model.embedding_, y, model.transform(X_new), y_new) < 15


@pytest.mark.parametrize("kind", MODELS[1:])
def test_components_are_the_projection(kind):
    X = np.c_[WINE, np.ones(178), WINE[:, 0]]
    model = kind().fit(X, WINE_LABELS)
    assert_allclose(model.transform(X), (X - model.mean_) @ model.components_.T, atol=1e-9)
    assert not model.components_[:, 13].any()
    with pytest.raises(ValueError, match="only 1 independent"):
        kind().fit(WINE[:, :1] * [1, 2, 3], WINE_LABELS)


def test_the_linear_classifier_finds_the_plane_in_many_rows_and_refuses_too_many():
    X, y, axes = two_directions(3000)
    model = SupervisedLinearGPLVM().fit(X, y > 0.5)
    assert subspace_angles(model.components_.T, axes).max() < 0.1
    with pytest.raises(MemoryError, match="Lower n_inducing"):
        SupervisedLinearGPLVM(n_inducing=None).fit(np.tile(X, (100, 1)), np.tile(y > 0.5, 100))


def test_the_regressor_finds_the_plane_and_its_intervals_cover():
    X, y, axes = two_directions(1200)
    model = SupervisedLinearGPLVMRegressor().fit(X[:200], 1000 * y[:200] + 5)
    assert subspace_angles(model.components_.T, axes).max() < 0.1
    mean, std = model.predict(X[200:], return_std=True)
    assert np.std(mean - 1000 * y[200:]) < 170
    assert 0.85 < np.mean(np.abs(mean - 1000 * y[200:] - 5) < 1.645 * std) < 0.97


def test_the_regressor_does_not_fit_noise_with_idle_columns():
    X, y = make_regression(1000, 40, n_informative=10, noise=50, random_state=0)
    assert SupervisedLinearGPLVMRegressor().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.85
    y = np.random.default_rng(0).normal(size=1000)
    model = SupervisedLinearGPLVMRegressor().fit(X[:100, :10], y[:100])
    assert model.score(X[100:, :10], y[100:]) > -0.15


def test_the_regressor_takes_several_targets_and_many_rows():
    X, y, axes = two_directions(2800)
    targets = np.c_[y, np.full(2800, 7.0), 50 * np.tanh(X @ axes[:, 1])]
    model = SupervisedLinearGPLVMRegressor().fit(X[:2500], targets[:2500])
    mean, std = model.predict(X[2500:], return_std=True)
    assert mean.shape == std.shape == (300, 3)
    assert model.score(X[2500:], targets[2500:]) > 0.97
    with pytest.raises(ValueError, match="same for every row"):
        model.fit(X, targets[:, 1])
