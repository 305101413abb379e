import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_digits, load_wine
from sklearn.linear_model import LogisticRegression

from kernfold import AlignmentClassifier
from kernfold._native import core
from kernfold._subspace import as_rows
from reference.adaptation import standardize
from reference.adaptive_classifiers import alignment_scores, damping, unit_spread


def plain_accuracy(Xs, ys, Xt, yt):
    return LogisticRegression(C=0.01).fit(standardize(Xs), ys).score(standardize(Xt), yt)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_plain_model_is_logistic_regression(shift, n_classes):
    X, y = standardize(shift[0]), shift[1] % n_classes
    weights = np.linspace(1, 4, len(y))
    coef = core.fit_logistic(as_rows(X), y, n_classes, weights, 0.05, None)
    expected = LogisticRegression(C=0.05, tol=1e-10).fit(X, y, weights).predict_proba(X)
    assert_allclose(core.softmax(X @ coef[:-1] + coef[-1]), expected, atol=2e-3)


@pytest.mark.parametrize("data", ["shift", "digits"])
def test_scores_match_the_numpy_version(data, request):
    Xs, ys, Xt, _ = request.getfixturevalue(data)
    probabilities = AlignmentClassifier().fit(Xs, ys, X_target=Xt).predict_proba(Xt)
    expected = unit_spread(alignment_scores(Xs, ys, Xt))
    assert_allclose(unit_spread(np.log(probabilities)), expected, atol=0.05)


def test_office_caltech_accuracy(office, office_accuracies):
    accuracies = office_accuracies(AlignmentClassifier())
    assert accuracies.mean() >= 55
    plain = [55.0, 46.1, 43.3, 45.0, 42.4, 42.0, 31.8, 35.1, 82.8, 30.5, 31.2, 69.5]
    assert (accuracies > plain).all()


def test_the_gain_carries_over_to_target_rows_that_fit_did_not_see(digits):
    Xs, ys, Xt, yt = digits
    model = AlignmentClassifier().fit(Xs, ys, X_target=Xt[::2])
    assert model.trust_ > 0.9
    assert model.score(Xt[1::2], yt[1::2]) > plain_accuracy(Xs, ys, Xt[1::2], yt[1::2]) + 0.06


def test_anchors_lose_little_against_the_exact_kernel(digits):
    Xs, ys, Xt, yt = digits
    exact, default = (
        AlignmentClassifier(n_anchors=count).fit(Xs, ys, X_target=Xt).score(Xt, yt)
        for count in (None, "auto")
    )
    assert default > exact - 0.02


@pytest.mark.parametrize("seed", [5, 6])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_it_leans_back_when_the_classes_lie_off_the_main_axes(n_classes, seed):
    rng = np.random.default_rng(seed)
    centres, factors = 0.2 * rng.normal(size=(n_classes, 300)), 0.3 * rng.normal(size=(150, 300))
    ys, yt = rng.integers(n_classes, size=(2, 900))
    Xs, Xt = (
        centres[y] + rng.normal(size=(900, 300)) + rng.normal(size=(900, 150)) @ factors
        for y in (ys, yt)
    )
    model = AlignmentClassifier().fit(Xs, ys, X_target=Xt)
    assert model.trust_ < 0.1
    assert model.score(Xt, yt) > plain_accuracy(Xs, ys, Xt, yt) - 0.01


def test_it_leans_back_when_the_target_splits_by_something_that_is_not_damped(monkeypatch):
    monkeypatch.setattr(core, "damping", lambda *data: None)
    trusts, gains = np.transpose([run_with_topics(seed, 2, "target") for seed in range(5, 15)])
    assert np.median(trusts) < 0.1
    assert gains.mean() > -0.01
    assert gains.min() > -0.04


@pytest.mark.parametrize("where", ["target", "both"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_clusters_that_the_source_lacks_do_not_mislead_it(n_classes, where):
    assert min(run_with_topics(seed, n_classes, where)[1] for seed in range(20, 23)) > 0.03


@pytest.mark.parametrize("strength", [1, 3, 10])
def test_classes_that_are_clearer_in_the_target_are_kept(strength):
    rng, y = np.random.default_rng(0), np.arange(800) % 2
    signal = np.outer(2 * y - 1, 0.08 * rng.normal(size=100))
    Xs, Xt = (factor * signal + rng.normal(size=(800, 100)) for factor in (1, strength))
    model = AlignmentClassifier().fit(Xs, y, X_target=Xt)
    assert model.score(Xt, y) > plain_accuracy(Xs, y, Xt, y) - 0.01


def run_with_topics(seed, n_classes, where):
    """The target's two topics resemble two of the classes, but are independent of them."""
    rng = np.random.default_rng(seed)
    centres = 0.12 * rng.normal(size=(n_classes, 300))
    topics = 1.5 * centres[:2] + 0.35 * rng.normal(size=(2, 300))
    ys, yt, topic = rng.integers(n_classes, size=(3, 1000))
    Xs, Xt = centres[[ys, yt]] + rng.normal(size=(2, 1000, 300))
    Xt += topics[topic % 2]
    if where == "both":
        Xs += 0.35 * rng.normal(size=(2, 300))[topic % 2]
    model = AlignmentClassifier().fit(Xs, ys, X_target=Xt)
    return model.trust_, model.score(Xt, yt) - plain_accuracy(Xs, ys, Xt, yt)


@pytest.mark.parametrize("width", [1, 7, 33])
def test_damping_matches_the_numpy_version(width):
    rng, y = np.random.default_rng(0), np.arange(500) % 3
    S, T = rng.normal(size=(3, width))[y] + rng.normal(size=(2, 500, width))
    assert core.damping(S.T, y, 3, T.T) is None
    T = 0.9 * T + rng.normal(size=(500, 2)) @ rng.normal(4, size=(2, width))
    assert_allclose(core.damping(S.T, y, 3, T.T), damping(S, y, T), atol=1e-12)
    assert core.damping(T.T, y, 3, S.T) is None


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "load, kept", [(load_wine, [0, 2]), (load_wine, [0, 1]), (load_digits, [0, 1, 2, 3, 4])]
)
def test_classes_missing_from_the_target_are_noticed(load, kept, form):
    X, y = load(return_X_y=True)
    present = np.isin(y, kept) & (np.arange(len(y)) % 2 == 1)
    Xt, yt = form(2 * X[present] + 1), y[present]
    model = AlignmentClassifier().fit(form(X[::2]), y[::2], X_target=Xt)
    expected = np.bincount(yt, minlength=y.max() + 1) / len(yt)
    assert_allclose(model.target_shares_, expected, atol=0.1)
    assert model.score(Xt, yt) > 0.95


def test_other_shifts_are_not_mistaken_for_changed_shares(digits):
    Xs, ys, Xt, _ = digits
    shares = AlignmentClassifier().fit(Xs, ys, X_target=Xt).target_shares_
    assert_allclose(shares, np.bincount(ys) / len(ys))


@pytest.mark.parametrize("distance", [2, 6])
def test_an_offset_among_few_columns_is_not_mistaken_for_changed_shares(distance):
    rng, y = np.random.default_rng(0), np.arange(900) % 3
    centres = distance * np.array([[0, 0], [1, 0], [0.5, 0.87]])
    Xs, Xt = centres[y] + rng.normal(size=(2, 900, 2))
    Xt += np.array([0.45, 0, 0.55]) @ centres - centres.mean(axis=0)
    assert_allclose(AlignmentClassifier().fit(Xs, y, X_target=Xt).target_shares_, 1 / 3)


def test_reweighted_moments_are_those_of_the_reweighted_rows(shift):
    noise = np.random.default_rng(0).normal(size=(30, 12))  # The same in every class.
    y, shares = np.arange(90) // 30, np.array([0.7, 0, 0.3])
    X = standardize(shift[0][y] + np.tile(noise, (3, 1)))
    mean, deviation = core.reweighted_moments(as_rows(X), y, shares)
    assert_allclose(mean, np.average(X, axis=0, weights=shares[y]))
    assert_allclose(deviation**2, np.average((X - mean) ** 2, axis=0, weights=shares[y]))


def test_roots_are_not_taken_unless_every_domain_has_a_floor(digits):
    Xs, ys, Xt, _ = digits
    Xt = Xt + np.random.default_rng(0).normal(size=Xt.shape) * (np.arange(64) < 45)
    upright, negated = (
        AlignmentClassifier().fit(sign * Xs, ys, X_target=sign * Xt).predict(sign * Xt)
        for sign in (1, -1)
    )
    assert np.mean(upright == negated) > 0.99


def test_each_column_may_have_its_own_unit_and_offset_in_each_domain(digits):
    Xs, ys, Xt, _ = digits
    expected = AlignmentClassifier().fit(Xs, ys, X_target=Xt).predict_proba(Xt)
    moved = Xt * np.geomspace(1e-3, 1e5, 64) + np.arange(64)
    found = AlignmentClassifier().fit(Xs, ys, X_target=moved).predict_proba(moved)
    assert_allclose(found, expected, atol=1e-5)


def test_an_exact_kernel_too_large_for_memory_is_refused():
    X = np.arange(10.0**6)[:, None]
    with pytest.raises(MemoryError, match="Lower n_anchors"):
        AlignmentClassifier(n_anchors=None).fit(X, X[:, 0] % 2, X_target=X)


def test_more_rows_do_not_tie_the_model_to_the_source():
    rng = np.random.default_rng(0)
    centres, mixing, y = rng.normal(size=(40, 16)), rng.normal(size=(16, 300)), np.arange(9000) % 40
    Xs, Xt = (
        np.tanh(
            rng.normal(centres[y], 0.8) @ rng.normal(mixing, 0.9) / 4 + rng.normal(size=(9000, 300))
        )
        for _ in range(2)
    )
    few, many = (
        AlignmentClassifier().fit(Xs[:n], y[:n] % 10, X_target=Xt[:n]).score(Xt, y % 10)
        for n in (1500, 9000)
    )
    assert many > few
