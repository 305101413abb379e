"""What all three adaptive classifiers promise."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from kernfold import AlignmentClassifier, GFKClassifier, LandmarkClassifier
from kernfold.adaptation import NoTargetWarning
from reference.adaptive_classifiers import gfk_scores, probabilities, unit_spread

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=[GFKClassifier, LandmarkClassifier, AlignmentClassifier])
def model(request):
    return request.param()


def fitted_probabilities(model, Xs, ys, Xt, **options):
    return clone(model).fit(Xs, ys, X_target=Xt, **options).predict_proba(Xt)


def test_default_gfk_classifier_matches_the_numpy_version(shift):
    found = np.log(fitted_probabilities(GFKClassifier(), *shift[:3]))
    assert_allclose(unit_spread(found), unit_spread(gfk_scores(*shift[:3])), atol=1e-6)


def test_default_gfk_classifier_on_office_caltech(office_accuracies):
    assert office_accuracies(GFKClassifier()).mean() >= 47.5


@pytest.mark.parametrize("data", ["shift", "digits"])
def test_many_new_rows_get_what_the_stored_arrays_give(model, data, request):
    Xs, ys, Xt, _ = request.getfixturevalue(data)
    model.fit(Xs[:200], ys[:200], X_target=Xt[:200])
    new = np.resize(Xt, (6201, Xt.shape[1]))  # More than one block.
    assert_allclose(model.predict_proba(new), probabilities(model, new), atol=1e-9)


def test_score_skips_masked_labels_of_any_kind(model, shift):
    Xs, ys, Xt, yt = shift
    known, weights = np.arange(75) % 3 > 0, np.arange(75.0)
    right = model.fit(Xs, ys, X_target=Xt).predict(Xt) == (y := np.roll(yt, 1))
    for masked in (
        np.where(known, y, -1),
        np.where(known, y, np.nan),
        np.where(known, y, None),
        pd.Series(y, dtype="Int64").where(known),
    ):
        assert model.score(Xt, masked) == pytest.approx(right[known].mean())
        assert model.score(Xt, masked, weights) == pytest.approx(
            np.average(right, weights=weights * known)
        )
    with pytest.raises(ValueError, match="sample_weight"):
        model.score(Xt, y, np.ones(76))
    with pytest.raises(ValueError, match="Mix of label"):
        model.score(Xt, y.astype(str))
    model.fit(Xs, ys.astype(str), X_target=Xt)
    assert model.score(Xt, np.where(known, y, -1).astype(str)) == pytest.approx(right[known].mean())


def test_probabilities_sum_to_one_and_agree_with_predict(model, shift, capfd):
    Xs, ys, Xt, yt = shift
    P = model.fit(Xs, ys, X_target=Xt).predict_proba(Xt)
    assert_allclose(P.sum(axis=1), 1)
    assert_array_equal(model.classes_[P.argmax(axis=1)], model.predict(Xt))
    assert_allclose(model.predict_proba(Xt[3:4]), P[3:4])
    assert model.score(Xt, yt) > 0.9
    assert model.score(Xs, ys, sample_domain=np.ones(len(ys))) > 0.9
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("mask", [-1, 2, None, np.nan, "unknown"])
def test_both_ways_to_name_the_target_agree_and_its_labels_are_not_read(model, shift, mask):
    Xs, ys, Xt, _ = shift
    order = np.random.default_rng(0).permutation(165)
    X, domain = np.vstack([Xs, Xt])[order], np.repeat([3, -2], [90, 75])[order]
    y = np.array([*ys, *[mask] * 75], dtype=object)[order]
    X.flags.writeable = y.flags.writeable = domain.flags.writeable = False
    found = model.fit(X, y, sample_domain=domain).predict_proba(Xt)
    assert_allclose(found, fitted_probabilities(model, Xs, ys, Xt), atol=0.02)


@pytest.mark.parametrize("names", [["cat", "dog"], [False, True], [-1, 1], [0.0, 5.0]])
def test_labels_of_any_kind_come_back_as_given(model, shift, names):
    Xs, ys, Xt, _ = shift
    expected = fitted_probabilities(model, Xs, ys % 2, Xt).argmax(axis=1)
    predicted = model.fit(Xs, np.array(names)[ys % 2], X_target=Xt).predict(Xt)
    assert_array_equal(predicted, np.array(names)[expected], strict=True)


def test_a_few_target_labels_help(model, office):
    (Xs, ys), (Xt, yt) = office["A"], office["W"]
    known = np.concatenate([np.flatnonzero(yt == label)[::8][:3] for label in np.unique(yt)])
    y_target, rest = np.full(len(yt), -1), np.setdiff1d(np.arange(len(yt)), known)
    y_target[known] = yt[known]
    without = model.fit(Xs, ys, X_target=Xt).score(Xt[rest], yt[rest])
    assert (
        model.fit(Xs, ys, X_target=Xt, y_target=y_target).score(Xt[rest], yt[rest]) > without + 0.05
    )


def test_unknown_target_labels_may_be_marked_in_several_ways(model, shift):
    Xs, ys, Xt, yt = shift
    names, known = np.array(["a", "b", "c"]), np.arange(75) < 9
    expected = fitted_probabilities(model, Xs, ys, Xt, y_target=np.where(known, yt, -1))
    for mark in (None, -1, np.nan):
        y_target = [*names[yt[:9]], *[mark] * 66]
        assert_array_equal(
            fitted_probabilities(model, Xs, names[ys], Xt, y_target=y_target), expected
        )
    none_known = fitted_probabilities(model, Xs, ys, Xt, y_target=[None] * 75)
    assert_array_equal(none_known, fitted_probabilities(model, Xs, ys, Xt))
    assert model.fit(Xs, ys, X_target=Xt, y_target=yt).score(Xt, yt) > 0.95


def test_each_of_several_sources_is_scaled_by_itself(model, digits):
    Xs, ys, Xt, _ = digits
    domain = np.arange(len(ys)) % 2
    moved = np.where(domain[:, None], 1000 * Xs - 7, Xs)
    found, expected = (
        fitted_probabilities(model, X, ys, Xt, sample_domain=domain) for X in (moved, Xs)
    )
    assert_allclose(found, expected, atol=0.02)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("unit, offset", [(1e-150, 0), (1e150, 0), (1, 1e6)])
def test_units_and_offsets_change_nothing(model, shift, unit, offset, standardize):
    Xs, ys, Xt, _ = shift
    model.set_params(standardize=standardize)
    found = fitted_probabilities(model, unit * Xs + offset, ys, unit * Xt + offset)
    assert_allclose(found, fitted_probabilities(model, Xs, ys, Xt), atol=0.02)


@pytest.mark.parametrize("standardize", [True, False])
def test_sparse_data_give_what_dense_data_do(model, digits, standardize):
    Xs, ys, Xt, _ = digits
    model.set_params(standardize=standardize, n_components=12)
    found = fitted_probabilities(model, sparse.csr_array(Xs), ys, sparse.coo_matrix(Xt))
    assert_allclose(found, fitted_probabilities(model, Xs, ys, Xt), atol=0.02)


def test_very_wide_sparse_data_are_never_made_dense(model):
    rng, y = np.random.default_rng(0), np.arange(4000) % 2
    columns = np.c_[
        rng.integers(30, size=(4000, 4)) + 30 * y[:, None], rng.integers(10**5, size=4000)
    ]
    X = sparse.csr_array(
        (np.ones(20_000), (np.arange(20_000) // 5, columns.ravel())), (4000, 10**5)
    )
    model.set_params(n_components=2)
    assert model.fit(X[:300], y[:300], X_target=X[300:]).score(X[300:], y[300:]) > 0.9


@pytest.mark.parametrize(
    "case", ["wide", "dozen in source", "dozen in target", "constant", "lone row"]
)
def test_awkward_data_are_classified(model, shift, case):
    Xs, ys, Xt, yt = shift
    if case == "wide":
        mixing = np.random.default_rng(1).normal(size=(12, 400))
        Xs, Xt = Xs @ mixing, Xt @ mixing
    elif case == "dozen in source":
        Xs, ys = Xs[:12], ys[:12]
    elif case == "dozen in target":
        Xt, yt = Xt[:12], yt[:12]
    elif case == "constant":
        Xs[:, :2], Xt[:, 1:3] = 5, 0.1
    else:
        ys[0] = 3
    assert model.fit(Xs, ys, X_target=Xt).score(Xt, yt) > 0.8


def test_a_class_may_be_missing_from_the_target(model, digits):
    Xs, ys, Xt, yt = digits
    model.fit(Xs, ys, X_target=Xt)
    Xt, yt = Xt[yt != 3], yt[yt != 3]
    with_all = model.score(Xt, yt)
    assert model.fit(Xs, ys, X_target=Xt).score(Xt, yt) > with_all - 0.05
    assert model.predict_proba(Xt).shape == (len(Xt), 10)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("missing", [0, 1, 2])
def test_one_of_few_classes_may_be_missing_from_the_target(model, missing, form):
    X, y = load_wine(return_X_y=True)
    present = (y != missing) & (np.arange(len(y)) % 2 == 1)
    Xt = form(2 * X[present] + 1)
    assert model.fit(form(X[::2]), y[::2], X_target=Xt).score(Xt, y[present]) > 0.93


@pytest.mark.parametrize("missing", [0, 1, 2])
def test_a_class_may_be_missing_from_classes_along_one_line(model, missing):
    X, y = load_iris(return_X_y=True)
    present = (y != missing) & (np.arange(len(y)) % 2 == 1)
    assert model.fit(X[::2], y[::2], X_target=X[present]).score(X[present], y[present]) >= 0.9


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("distance, unit", [(2, 1), (3, 1), (3, 2)])
def test_a_class_may_be_missing_where_classes_overlap(model, distance, unit, seed):
    rng, y = np.random.default_rng(seed), np.arange(600) % 3
    centres = distance / np.sqrt(2) * np.linalg.qr(rng.normal(size=(10, 3)))[0].T
    Xs, Xt = centres[y] + rng.normal(size=(2, 600, 10))
    Xt, yt = Xt[y > 0], y[y > 0]
    told = LinearDiscriminantAnalysis().fit(Xs[y > 0], yt).score(Xt, yt)
    assert model.fit(Xs, y, X_target=unit * Xt).score(unit * Xt, yt) > told - 0.06


def test_without_a_target_it_warns_and_classifies_the_source(model, shift):
    Xs, ys, _, _ = shift
    with pytest.warns(NoTargetWarning) as caught:
        model.fit(Xs[:60], ys[:60])
    assert caught[0].filename == __file__
    assert model.score(Xs[60:], ys[60:]) > 0.9


def test_bad_input_is_refused_by_cause_and_spares_the_fitted_model(model, shift):
    Xs, ys, Xt, yt = shift
    before = model.fit(Xs, ys, X_target=Xt).predict_proba(Xt)
    for change, cause in [
        ({"X_target": Xt[:, :5]}, "12 features.* has 5"),
        ({"X_target": np.where(Xt > 9, np.nan, Xt)}, "X_target contains NaN"),
        ({"X": np.where(Xs > 2, np.inf, Xs)}, "infinity"),
        ({"X_target": Xt[:0]}, "X_target.*0 sample"),
        ({"X_target": Xt[:1]}, "at least 2 rows"),
        ({"X": np.ones((90, 12))}, "constant"),
        ({"X_target": np.ones((9, 12))}, "constant"),
        ({"y": ys[1:]}, "inconsistent numbers"),
        ({"y": 0 * ys}, "1 class"),
        ({"y": Xs[:, 0]}, "continuous"),
        ({"y_target": yt[1:]}, "each of the 75 target rows"),
        ({"y_target": yt + 1}, "label 3"),
        ({"y": ys - 1, "y_target": yt - 1}, "-1 is one of the classes"),
        ({"sample_domain": ys - 1}, "named twice"),
        ({"sample_domain": ys[1:]}, "one entry for each"),
        ({"sample_domain": ys.astype(str)}, "integers"),
        ({"X": pd.DataFrame(Xs), "X_target": pd.DataFrame(Xt).iloc[:, ::-1]}, "feature names"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(**{"X": Xs, "y": ys, "X_target": Xt, **change})
    with pytest.raises(ValueError, match="n_components=13 is too many"):
        model.set_params(n_components=13).fit(Xs, ys, X_target=Xt)
    assert_array_equal(model.predict_proba(Xt), before)


def test_a_model_of_dense_data_takes_sparse_rows(model, digits):
    Xs, ys, Xt, _ = digits
    model.fit(Xs[:200] - 2, ys[:200], X_target=Xt[:200] - 2)
    assert_allclose(
        model.predict_proba(sparse.csr_array(Xt - 2)), model.predict_proba(Xt - 2), atol=1e-9
    )


def test_every_parameter_is_checked(model, shift):
    for name in model.get_params().keys() - {"verbose"}:
        with pytest.raises(ValueError, match=name):
            clone(model).set_params(**{name: "nonsense"}).fit(*shift[:2], X_target=shift[2])


def test_a_fit_repeats_pickles_and_serves_several_threads(model, digits):
    Xs, ys, Xt, _ = digits
    with threadpool_limits(2):
        expected = model.fit(Xs, ys, X_target=Xt).predict_proba(Xt)
        assert_array_equal(fitted_probabilities(model, Xs, ys, Xt), expected)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(pickle.loads(pickle.dumps(model)).predict_proba, [Xt] * 3))
    assert_allclose(results, [expected] * 3, atol=1e-10)
